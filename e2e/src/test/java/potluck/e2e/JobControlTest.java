package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Detached jobs, their records, the options that shape a job, and jobs that compete. */
class JobControlTest extends SharedPool {
    private static final String NODE = " sh -c 'echo $POTLUCK_NODE'";

    @Override
    Lab form() {
        return Lab.up(4).form("--slots 2");
    }

    private List<String> nodesOf(String options) {
        return submitter
                .run("potluck run --wait 20s " + options + NODE)
                .succeeded()
                .lines();
    }

    @Test
    void aDetachedJobsRecordAndLogSurviveARestart() {
        String id = submitter.ok(
                "potluck run --detach -n 1 --on h3 sh -c 'echo first; sleep 2; echo second; echo note >&2; exit 4'");
        assertThat(id).matches("[0-9a-f]{8}");
        assertThat(submitter.ok("potluck logs -f " + id.substring(0, 6))).isEqualTo("first\nsecond");
        submitter.ok("potluck stop; potluck start");
        submitter.run("potluck wait " + id).exited(4);
        assertThat(submitter.run("potluck logs " + id).said("note").text()).isEqualTo("first\nsecond");
        assertThat(submitter.ok("potluck why " + id)).contains("rank 0 on h3 exited with status 4");
        submitter.run("potluck why zzz").refused(125, "no job zzz");
        Lab.awaitPool(4, lab.hosts);
    }

    @Test
    void whySaysWhatAJobWaitsForAndAnywhereGoesRound() {
        String first = submitter.ok("potluck run --detach -n 2 sleep 200");
        String second = submitter.ok("potluck run --detach -n 1 true");
        Lab.eventually(
                10, () -> assertThat(lab.host(3).ok("potluck why " + second)).contains("is waiting", "--anywhere"));
        submitter.ok("potluck cancel " + second);
        assertThat(nodesOf("-n 1 --anywhere")).hasSize(1).doesNotContain("h2");
        lab.host(3).run("potluck cancel " + first).refused(125, "only its submitter");
        lab.host(1).ok("potluck cancel " + first);
        submitter.run("potluck wait " + first).exited(130).said("owner");
    }

    @Test
    void timeEndsAJobThatIgnoresSignalsAndDetaches() {
        submitter
                .run("potluck run -n 3 --time 2s sh -c 'trap \"\" TERM; env -i setsid sleep 300 & sleep 300'")
                .exited(124)
                .said("--time allows 2s");
    }

    @Test
    void aJobThatIsOutOfTimeFreesItsSlotsThoughNobodyReadsIt() {
        Running stuck = submitter
                .start("potluck run -n 8 --time 1s yes | sh -c 'head -c 2; echo $$ >pid; exec sleep 200'")
                .awaitLines(1);
        lab.host(3).ok("potluck run -n 8 --wait 15s true");
        submitter.ok("kill $(cat pid)");
        stuck.finish();
    }

    @Test
    @Tag("full")
    void aClosedOrStalledReaderEndsOrHoldsTheJob() {
        Result closed =
                submitter.run("set -o pipefail; potluck run -n 3 yes | head -1").exited(141);
        assertThat(closed.text()).isEqualTo("y");
        assertThat(closed.err()).isEmpty();
        List<Host> carriers = List.of(submitter, lab.host(3));
        List<Long> before =
                carriers.stream().map(JobControlTest::residentMegabytes).toList();
        // The stall outlasts a lease.
        assertThat(submitter.ok("potluck run -n 1 --on h3 head -c 1000000000 /dev/zero | { sleep 12; wc -c; }"))
                .isEqualTo("1000000000");
        for (int i = 0; i < carriers.size(); i++)
            assertThat(residentMegabytes(carriers.get(i))).isLessThan(before.get(i) + 100);
        assertThat(Long.parseLong(submitter.ok("du -sm " + Host.STATE + "/jobs | cut -f1")))
                .isLessThan(50);
    }

    private static long residentMegabytes(Host host) {
        return Long.parseLong(host.ok("awk '/VmHWM/ { print $2 }' /proc/" + host.agent() + "/status")) / 1024;
    }
}
