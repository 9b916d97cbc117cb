package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The dashboard of a real class, on a projector and on a phone. It leaves screenshots in {@code target}. */
@Tag("full")
class ClassroomTest {
    private static final int SIZE = 24;
    private static final Pattern NODE = Pattern.compile("class=\"node[ \"]");

    private static String draw(Host host, String address, String size, String name) throws IOException {
        String page = host.root(
                "chromium --headless --no-sandbox --disable-gpu --disable-background-networking --virtual-time-budget=4000"
                        + " --window-size=%s --screenshot=/tmp/page.png --dump-dom '%s' 2>/dev/null"
                                .formatted(size, address));
        Files.write(
                Path.of("target", name + "-" + size.replace(',', 'x') + ".png"),
                Base64.getDecoder().decode(host.root("base64 -w0 /tmp/page.png")));
        return page;
    }

    @Test
    void theTeacherSeesEveryNodeAndHerOwnDeadlock() {
        try (Lab lab = Lab.pool(SIZE)) {
            Host teacher = lab.host(1);
            for (Host student : lab.hosts.subList(1, 11)) student.ok("potluck run --detach -n 2 sleep 600");
            String stuck =
                    teacher.ok("cp -r /srv/lab/lib/potluck/examples lab; cd lab; make -s MPICC=mpicc.openmpi exchange;"
                            + " potluck run --detach --name exchange -n 2 bin/exchange 1000000");
            String address = teacher.ok("potluck dashboard");
            for (String size : List.of("1920,1080", "500,900")) {
                Lab.eventually(60, () -> {
                    String pool = draw(teacher, address, size, "class");
                    assertThat(NODE.matcher(pool).results()).hasSize(SIZE);
                    assertThat(pool).contains("MPI_Send", "sleep");
                });
                Lab.eventually(
                        60,
                        () -> assertThat(draw(teacher, address + "job.html?job=" + stuck, size, "job"))
                                .contains("exchange.c", "MPI_Send"));
            }
        }
    }
}
