package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** An HTCondor pool with no dedicated scheduler, whose three workers have two cores each and no MPI. One is behind NAT. */
@Tag("debian13")
class CondorTest extends BatchPool {
    CondorTest() {
        super("condor");
    }

    @Override
    Lab form() {
        Lab made = Lab.up(4);
        made.hosts.subList(1, 4).forEach(Host::removeMpi);
        made.host(4).control("nat", "strict");
        // HTCondor reaches such a worker by a connection that it leaves idle for minutes.
        made.host(4).control("router", "sysctl", "-qw", "net.netfilter.nf_conntrack_tcp_timeout_established=7200");
        return made.with(system, 2);
    }

    @Override
    String listQueue() {
        return "condor_q -af ClusterId";
    }

    @Override
    String showJobs() {
        return "condor_q -long; cat " + Host.STATE + "/recruits/*/potluck-recruit";
    }

    @Override
    String onWorkers() {
        return "";
    }

    @Override
    String hold() {
        return "hold=true";
    }

    @Override
    void evict(JsonNode recruit) {
        submitter.ok(ENV + "condor_vacate_job " + recruit.get("batch_id").asText());
    }

    /** The everyday run has this case under Slurm, where it is quicker to set up. */
    @Test
    @Tag("full")
    @Override
    void recruitsServeThePoolUntilTheyAreEvictedOrDismissed() {
        super.recruitsServeThePoolUntilTheyAreEvictedOrDismissed();
    }

    @Test
    @Tag("full")
    void aRecruitBehindNatTakesARank() {
        Result result = submit("-n 3 --cpus-per-rank 2 --ranks-per-node 1 --time 60s /srv/lab/act.openmpi")
                .finish()
                .succeeded();
        assertThat(Lab.nodesIn(result.said("network: overlay"))).hasSize(3).doesNotHaveDuplicates();
    }

    @Test
    @Tag("full")
    void recruitsThatHtcondorMakesOneAtATimeAllJoin() {
        Result result = submit("-n 3 --batch-option 'max_idle = 1' --time 60s /srv/lab/act.openmpi")
                .finish()
                .succeeded();

        assertThat(Lab.nodesIn(result)).hasSize(3).doesNotHaveDuplicates();
        assertThat(queue()).isEmpty();
    }

    @Test
    void aJobRunsInOneStepWithNoPool() {
        assertThat(submitter.ok(ENV + "condor_status -af DedicatedScheduler").lines())
                .containsOnly("undefined");
        assertThat(submit("-n 4 --ranks-per-node 2 --dry-run true")
                        .finish()
                        .succeeded()
                        .text())
                .isEqualTo("recruits: 2 batch jobs of 2 slots from HTCondor");

        Result result = submit("-n 4 --time 60s /srv/lab/act.openmpi").finish().succeeded();
        assertThat(Lab.nodesIn(result)).hasSize(4).doesNotHaveDuplicates().allMatch(node -> node.startsWith("condor-"));
        assertThat(queue()).isEmpty();
        submitter.run("potluck nodes").refused(125, "in no pool");
        assertThat(submitter.ok("ls " + Host.STATE + "/passing")).isEmpty();
    }

    @Test
    @Tag("full")
    void aPassingPoolKeepsTheFilesThatItsJobReplaced() {
        submitter.ok("echo old >result");
        submit("-n 1 sh -c 'echo new >result; exit 3'")
                .finish()
                .exited(3)
                .said("the older files that the results replaced are in");
        assertThat(submitter
                        .ok("cat result " + Host.STATE + "/passing/*/jobs/*/replaced/result; rm -r " + Host.STATE
                                + "/passing/*")
                        .lines())
                .containsExactly("new", "old");
    }

    @Test
    @Tag("full")
    void recruitsThatAreTooSmallFailTheJob() {
        submit("-n 1 --cpus-per-rank 2 --batch-option request_cpus=1 true")
                .finish()
                .exited(125)
                .said("lends 1 of the 2 slots asked for");
    }

    @Test
    @Tag("full")
    void heldAndRefusedJobsComeWithHtcondorsReason() {
        submit("-n 2 --batch-option 'hold = true' true")
                .finish()
                .exited(125)
                .said("is held", "submitted on hold at user's request");
        assertThat(queue()).isEmpty();
        submit("-n 1 --detach true").finish().refused(125, "potluck create --slots 0");

        lab.create("--slots 0");
        recruit("1 --batch-option 'requirements = ('").refused(125, "HTCondor refused the recruits", "Parse error");
        recruit("1 --batch-option queue").refused(2, "not one line of a submit file");
        recruit("1 --node-option tga=x").refused(2, "did you mean 'tag'");
        submitter.run("potluck recruit --condor 1").refused(125, "there is no condor_submit in PATH");
        submitter
                .run(ENV + "export POTLUCK_HOME=/tmp/member; potluck join " + lab.invite()
                        + " 2>/dev/null; trap 'potluck leave 2>/dev/null' EXIT; potluck recruit --condor 1")
                .refused(125, "only the pool's owner can recruit");
        recruit("1 --slots 64 --wait 1s").exited(75).said("1 queued");
        awaitRecruit("queued", "no match found");
        submitter.ok(ENV + "condor_rm -all");
        awaitRecruit("failed", "HTCondor removed it: via condor_rm");
    }
}
