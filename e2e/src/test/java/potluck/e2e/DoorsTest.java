package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** Each reader of the manual types every {@code sh} block of their own page, in its order, and all must succeed. */
class DoorsTest {
    private static final Pattern BLOCK = Pattern.compile("(?ms)^```sh\n(.*?)^```$");

    /** Here the teacher waits for the class to join. */
    private static final String CLASS_HAS_JOINED = "\n### Checking the pool\n";

    private static final List<String> NAMES = List.of("ash", "birch", "cedar", "elm");

    @Test
    void everyReaderCanFollowTheirPage() throws IOException {
        String[] term = page("teachers").split(CLASS_HAS_JOINED, -1);
        assertThat(term).hasSize(2);
        try (Lab lab = Lab.up(NAMES.size())) {
            for (Host host : lab.hosts) {
                host.root("hostname " + NAMES.get(host.number() - 1));
                // The pages ask for four ranks, however few cores this machine has.
                host.ok("mkdir -p .config/potluck; printf 'version = 1\\nslots = 2\\n' >.config/potluck/settings.toml");
            }
            Host teacher = lab.host(1);
            Host student = lab.host(2);
            Host volunteer = lab.host(3);
            Host researcher = lab.host(4);

            List<String> printed = type(teacher, term[0]).lines().toList();
            String code = printed.get(printed.size() - 1);
            assertThat(code).matches("\\d+(-[a-z]+){3}");
            String invite = teacher.ok("cat invite.txt");
            assertThat(teacher.ok("stat -c %a invite.txt")).isEqualTo("600");
            student.run(": >empty; potluck join empty").refused(2, "from empty", "it is empty");
            List.of(volunteer, researcher).forEach(host -> host.write("invite.txt", invite));

            type(volunteer, page("volunteers"));
            assertThat(type(student, page("students").replace("7-tiger-plum-canoe", code)))
                    .contains(
                            "Hello from rank 0 of 4 on birch", "Hello from rank 3 of 4 on ash", "pi is about 3.14159");
            student.ok("test -s course/scale.svg");
            assertThat(type(researcher, page("researchers")).lines()).contains("pi is about 3.1415926536", "64");
            assertThat(type(teacher, term[1])).contains("birch", "http://127.0.0.1:", ",right,");
        }
    }

    private static String page(String name) throws IOException {
        return Files.readString(Lab.CHECKOUT.resolve("docs/" + name + ".md"));
    }

    /** The blocks share one shell, as they would in one terminal. Gives their stdout. */
    private static String type(Host host, String text) {
        String commands =
                BLOCK.matcher(text).results().map(block -> block.group(1)).collect(Collectors.joining());
        assertThat(commands).contains("potluck ");
        return host.ok("trap 'echo \"failed: $BASH_COMMAND\" >&2' ERR\n"
                + commands.replace("~/.local/lib/potluck/", "/srv/lab/lib/potluck/")
                        .replace("/media/stick/", "/tmp/"));
    }
}
