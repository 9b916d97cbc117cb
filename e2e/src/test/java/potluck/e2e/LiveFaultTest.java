package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Live jobs that lose a machine. */
class LiveFaultTest {
    @Test
    void aWorkerThatLosesPowerLeavesItsClosedFilesAndNoLock() {
        try (Lab lab = Lab.pool(2)) {
            Host submitter = lab.host(1);
            Running job = submitter.start("""
                    mkdir case; cd case; potluck run --live --on h2 -n 1 bash -c \
                    'exec 9>lock; flock 9; for ((i = 1; ; i++)); do seq $i 30000 >part.$i; echo $i; done'""").awaitLines(20);
            submitter.run("flock -n case/lock true").exited(1);
            lab.host(2).control("poweroff");
            List<String> closed =
                    job.finish().exited(75).said("lost the node h2").lines();
            submitter.ok("cd case; flock -n lock true; for i in $(seq %d); do seq $i 30000 | cmp - part.$i; done"
                    .formatted(closed.size()));
            Lab.assertIdle(3, List.of(submitter));
        }
    }

    @Test
    @Tag("full")
    void aSubmitterThatVanishesLeavesNoProcessAndNoMount() {
        try (Lab lab = Lab.pool(2)) {
            Host worker = lab.host(2);
            lab.host(1)
                    .start(
                            "mkdir case; cd case; potluck run --live --on h2 -n 1 sh -c 'while echo x >file; do echo; done'")
                    .awaitLines(5);
            String mounts = "cat /proc/[0-9]*/mountinfo 2>/dev/null | grep -c fuse.potluck || true";
            assertThat(worker.root(mounts)).isNotEqualTo("0");
            lab.host(1).control("poweroff");
            Lab.assertIdle(14, List.of(worker));
            Lab.eventually(10, () -> assertThat(worker.root(mounts)).isEqualTo("0"));
        }
    }
}
