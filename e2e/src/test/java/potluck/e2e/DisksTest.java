package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Status 0 means that the results are safe, whatever the disks do. */
class DisksTest {
    /** Gives {@code directory} a disk of its own. */
    private static void mountDisk(Host host, String name, String directory) {
        host.root("""
                [ -e /home/%1$s.img ] || { truncate -s 200M /home/%1$s.img; mkfs.ext4 -q /home/%1$s.img; }
                mkdir -p %2$s; mount -o loop /home/%1$s.img %2$s; chown -R student /home/student""".formatted(name, directory));
    }

    /** As a power cut does, it drops all that the disk has not been given. The call is FS_IOC_SHUTDOWN, with no flush. */
    private static void cutPower(Host host, String directory) {
        host.root("perl -e 'open(D, q(<), $ARGV[0]); $how = pack(q(L), 2); ioctl(D, 0x8004587d, $how) or die $!' "
                + directory);
    }

    @ParameterizedTest
    @CsvSource({"1, --copy", "300, --copy", "1, --no-copy", "300, --no-copy"})
    void resultsAndTheFilesThatTheyReplacedOutlastAPowerCut(int files, String sharing) {
        try (Lab lab = Lab.up(2)) {
            Host submitter = lab.host(1);
            Map<String, String> disks = Map.of("work", "/home/student/work", "state", "/home/student/.local/state");
            disks.forEach((name, directory) -> mountDisk(submitter, name, directory));
            lab.form("--slots 1");
            String each = "for i in $(seq " + files + "); do echo %s >sub/$i; done";
            submitter.ok("cd work; mkdir sub; " + each.formatted("old") + "; sync -f .; sleep 0.1");

            submitter.ok("cd work; potluck run " + sharing
                    + " -n 1 --on h2 sh -c 'mkdir -p sub new; echo new >new/one; " + each.formatted("new") + "'");
            disks.values().forEach(directory -> cutPower(submitter, directory));
            submitter.control("poweroff");
            submitter.control("boot");
            disks.forEach((name, directory) -> mountDisk(submitter, name, directory));

            assertThat(submitter.ok("cat work/new/one work/sub/*").lines())
                    .hasSize(files + 1)
                    .containsOnly("new");
            assertThat(submitter
                            .ok("cat " + Host.STATE + "/jobs/*/replaced/sub/*")
                            .lines())
                    .hasSize(files)
                    .containsOnly("old");
        }
    }

    @Test
    void aWriteThatAWorkersFullDiskCutShortFailsTheJob() {
        try (Lab lab = Lab.up(2)) {
            lab.host(2)
                    .root(
                            "install -d -o student /home/student/.cache; mount -t tmpfs -o size=100m,uid=2002 tmpfs /home/student/.cache");
            lab.form("--slots 1");
            lab.host(1)
                    .run(
                            "potluck run -n 1 --on h2 --copy --no-software sh -c 'head -c 200M /dev/zero >result 2>/dev/null; exit 0'")
                    .exited(125)
                    .said("on h2: its disk is full");
        }
    }

    @Test
    void leavingKeepsTheOnlyCopyOfAnything() {
        try (Lab lab = Lab.pool(3)) {
            Host submitter = lab.host(2);
            Host worker = lab.host(3);
            submitter.ok("echo old >answer; sleep 0.1; potluck run -n 1 --on h3 sh -c 'echo new >answer'");
            submitter
                    .start("potluck run --copy -n 1 --on h3 sh -c 'echo precious >checkpoint; echo up; sleep 200'")
                    .awaitLines(1);
            submitter.ok("kill -KILL " + submitter.agent());

            String kept = worker.run("potluck leave --force")
                    .succeeded()
                    .err()
                    .replaceFirst("(?s).*Kept (\\S+), since.*", "$1");
            assertThat(worker.ok("find " + kept + " -name checkpoint | xargs cat"))
                    .isEqualTo("precious");
            submitter.run("potluck leave --force").succeeded().said("Kept ");
            assertThat(submitter.ok("cat " + Host.STATE + "/jobs/*/replaced/answer"))
                    .isEqualTo("old");
        }
    }
}
