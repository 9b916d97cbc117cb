package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The teacher's dashboard in a real browser, with a machine for each student. It leaves a screenshot in {@code target}. */
@Tag("full")
class ClassroomTest {
    private static final int STUDENTS = 24;

    private static String pc(int number) {
        return "student-pc-%02d".formatted(number);
    }

    private static String browse(Host host, String address, String option) {
        return host.root(
                "chromium --headless --no-sandbox --disable-gpu --disable-background-networking --window-size=1920,1080"
                        + " --virtual-time-budget=2500 %s %s 2>/dev/null".formatted(option, address));
    }

    @Test
    void everyStudentAndEveryOutcomeShows() throws IOException {
        try (Lab lab = Lab.up(STUDENTS)) {
            lab.hosts.forEach(host -> host.root("hostname " + pc(host.number())));
            lab.hosts.subList(STUDENTS - 2, STUDENTS).forEach(host -> host.control("nat", "strict"));
            lab.form("--slots 1");
            Host viewer = lab.host(STUDENTS);
            String address = viewer.ok("potluck dashboard");
            lab.host(3).ok("potluck run -n 1 true");
            lab.host(4).run("potluck run -n 1 false").exited(1);
            lab.host(5).ok("potluck cancel $(potluck run --detach -n 99 true)");
            lab.host(6).ok("potluck run --detach -n 4 sleep 200");
            lab.host(7).ok("potluck pause");

            Lab.eventually(60, () -> {
                String page = browse(viewer, address, "--dump-dom").replaceAll("<[^>]*>", "");
                assertThat(page)
                        .contains(IntStream.rangeClosed(1, STUDENTS)
                                .mapToObj(ClassroomTest::pc)
                                .toList())
                        .contains(
                                "24 nodes",
                                "1 running",
                                "sleep",
                                "done",
                                "failed",
                                "cancelled",
                                "paused",
                                "relayed by student-pc-")
                        .doesNotContain("no answer");
            });
            browse(viewer, address, "--screenshot=/run/page.png");
            Files.write(
                    Path.of("target/classroom.png"),
                    Base64.getMimeDecoder().decode(viewer.root("base64 /run/page.png")));
        }
    }
}
