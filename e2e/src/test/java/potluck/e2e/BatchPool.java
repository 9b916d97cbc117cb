package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** What holds for both batch systems. The tests share real daemons, whose workers have neither Java nor potluck. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class BatchPool {
    /** Gives the user the batch system's commands. */
    static final String ENV = ". /run/peers/env; ";

    final String system;
    Lab lab;
    Host submitter;
    List<Host> workers;

    BatchPool(String system) {
        this.system = system;
    }

    abstract Lab form();

    /** A command that prints a line for each job in the queue. */
    abstract String listQueue();

    /** A command that prints all that the batch system shows of its jobs. */
    abstract String showJobs();

    /** Options that keep the recruits off the submit host. */
    abstract String onWorkers();

    /** The batch option that keeps jobs in the queue. */
    abstract String hold();

    /** Has the batch system take the recruit's machine back. */
    abstract void evict(JsonNode recruit);

    @BeforeAll
    void up() {
        lab = form();
        submitter = lab.host(1);
        workers = lab.hosts.subList(1, lab.hosts.size());
        workers.forEach(Host::removeJavaAndPotluck);
    }

    @AfterEach
    void leavesNothingBehind() {
        submitter.run(ENV + "potluck leave --force").succeeded();
        assertThat(queue()).isEmpty();
        Lab.eventually(
                20,
                () -> lab.hosts.forEach(host -> assertThat(
                                host.root(
                                        "pgrep -l 'java|potluck|^act[.]|slurm_script' || true; find /tmp -name 'potluck-recruit*'"))
                        .as("what is left on %s", host.name())
                        .isEmpty()));
        assertThat(submitter.ok("find ~/.local/state -name '*.json' -o -name invite"))
                .isEmpty();
    }

    @AfterAll
    void down() {
        if (lab != null) lab.close();
    }

    List<String> queue() {
        return submitter.ok(ENV + listQueue()).lines().toList();
    }

    Running submit(String arguments) {
        return submitter.start(ENV + "echo $$ >pid; exec mpi_submit --" + system + " " + onWorkers() + " " + arguments);
    }

    Result recruit(String arguments) {
        return submitter.run(ENV + "potluck recruit --" + system + " " + arguments + " " + onWorkers());
    }

    List<JsonNode> recruits() {
        return submitter.json("potluck recruit --list --json");
    }

    void awaitRecruit(String state, String reason) {
        Lab.eventually(
                40,
                () -> assertThat(recruits()).anySatisfy(recruit -> {
                    assertThat(recruit.get("state").asText()).isEqualTo(state);
                    assertThat(recruit.get("reason").asText()).contains(reason);
                }));
    }

    @Test
    @Tag("full")
    void recruitsServeThePoolUntilTheyAreEvictedOrDismissed() {
        lab.create("--slots 1");
        recruit("2 --wait 0 --node-option tag=big").succeeded();
        String secret = submitter.ok("cat " + Host.STATE + "/recruits/*/invite");
        assertThat(submitter.ok("stat -c %a " + Host.STATE + "/recruits/*/invite"))
                .isEqualTo("600");
        assertThat(secret).startsWith("potluck1-").isNotEqualTo(lab.invite());
        Lab.eventually(90, () -> assertThat(submitter.nodeNames()).hasSize(3));
        assertThat(submitter.ok(ENV + showJobs())).contains("potluck").doesNotContain("potluck1-");
        workers.forEach(
                host -> assertThat(host.root("cat /proc/[0-9]*/{cmdline,environ} 2>/dev/null | tr '\\0' '\\n'; exit 0"))
                        .doesNotContain(secret));

        assertThat(Lab.nodesIn(submitter
                        .run("potluck run --each-node --wait 30s --time 60s /srv/lab/act.mpich")
                        .succeeded()))
                .containsExactlyInAnyOrderElementsOf(submitter.nodeNames());
        assertThat(submitter
                        .ok("potluck run --each-node --tag big --tag " + system + " echo here")
                        .lines())
                .hasSize(2);
        Lab.eventually(
                20, () -> assertThat(submitter.ok("potluck policy --json")).contains("\"retired_invites\" : 1"));
        submitter
                .run("POTLUCK_HOME=/tmp/late POTLUCK_RUNTIME_DIR=/tmp/late potluck join " + secret)
                .refused(125, "retired");

        submitter.ok("potluck stop; potluck start");
        Lab.eventually(
                30,
                () -> assertThat(recruits())
                        .extracting(recruit -> recruit.get("state").asText())
                        .containsExactly("joined", "joined"));
        JsonNode first = recruits().get(0);
        Running job = submitter
                .start("potluck run --each-node /srv/lab/act.openmpi stay 200")
                .awaitLines(3);
        evict(first);
        job.restartClock()
                .finish()
                .exited(75)
                .said("lost the node " + first.get("name").asText())
                .within(15);
        Lab.eventually(40, () -> assertThat(queue()).hasSize(1));
        assertThat(submitter.nodeNames()).hasSize(2);

        submitter.run("potluck recruit --dismiss 999").refused(125, "there is no recruit 999");
        submitter.run("potluck recruit --dismiss").succeeded().said("Dismissed 1 recruit.");
        assertThat(queue()).isEmpty();
        assertThat(submitter.nodeNames()).containsExactly("h1");
        assertThat(recruits()).isEmpty();
    }

    @Test
    @Tag("full")
    void aRecruitThatCannotReachThePoolSaysSo() {
        lab.create("--slots 1");
        recruit("1 --node-option listen=eth7").exited(125).said("failed on h", "no interface that is up matches it");
        submitter.root(
                "nft 'add table inet wall; add chain inet wall in { type filter hook input priority 0; }; add rule inet wall in iifname eth0 tcp dport 7800 drop'");
        try {
            recruit("1").exited(125).said("cannot reach the pool physics", "198.18.0.1:7800: no answer");
        } finally {
            submitter.root("nft delete table inet wall");
        }
    }

    @Test
    @Tag("full")
    void recruitsLeaveWhenIdleOrOld() {
        lab.create("--slots 1");
        recruit("1 --idle 3s --lifetime 30d").succeeded();
        awaitRecruit("left", "it was idle for 3s");
        recruit("1 --lifetime 8s --idle 0").succeeded();
        submitter.run("potluck run -n 2 sleep 100").exited(75).said("it reached its lifetime of 8s");
        awaitRecruit("left", "it reached its lifetime of 8s");
    }

    @Test
    @Tag("full")
    void anEvictedRecruitIsReplacedForARetry() {
        lab.create("--slots 1");
        Running job = submit(
                        "-n 2 --retries 1 sh -c 'echo up; until [ -e /tmp/go ] || [ $POTLUCK_RANK = 1 ]; do sleep 0.2; done; [ $POTLUCK_RANK = 0 ] || sleep 8'")
                .awaitLines(2);
        submitter.run("potluck run -n 2 --wait 0 true").exited(75);
        assertThat(queue()).hasSize(1);
        evict(recruits().get(0));
        job.awaitLines(4);
        submitter.ok("touch /tmp/go");
        job.finish().succeeded().said("running the job again");
        submitter.ok("rm /tmp/go");
        assertThat(queue()).isEmpty();
    }

    @Test
    @Tag("full")
    void theBatchJobsGoHoweverTheCommandEnds() {
        Running interrupted = submit("-n 2 /srv/lab/act.openmpi").awaitSaying("recruiting 2 batch jobs");
        submitter.ok("kill $(cat pid)");
        interrupted.finish().exited(130);
        assertThat(queue()).isEmpty();

        Running killed = submit("-n 2 /srv/lab/act.openmpi stay 200").awaitLines(2);
        submitter.ok("kill -KILL $(cat pid)");
        killed.finish();
        Lab.eventually(30, () -> assertThat(queue()).isEmpty());
        Lab.eventually(
                30,
                () -> assertThat(submitter.ok("ls " + Host.STATE + "/passing")).isEmpty());

        Running bereft = submit("-n 1 /srv/lab/act.openmpi stay 200").awaitLines(1);
        submitter.ok("kill -KILL " + submitter.agent());
        bereft.finish().exited(75).said("lost the agent of this job's pool");
        Lab.eventually(30, () -> assertThat(queue()).isEmpty());

        lab.create("--slots 0");
        Running orphaned = submit("-n 1 /srv/lab/act.openmpi stay 200").awaitLines(1);
        submitter.ok("kill -KILL " + submitter.agent());
        orphaned.finish().exited(75);
        submitter.ok("potluck start");
        Lab.eventually(30, () -> assertThat(queue()).isEmpty());

        // The agent dies between submitting and learning the jobs' id.
        recruit("2 --wait 0 --batch-option=" + hold()).succeeded();
        submitter.ok("potluck stop; sed -i -E 's/\"submission\":\"[0-9]+\"/\"submission\":\"\"/' " + Host.STATE
                + "/recruits/*/record.json");
        assertThat(queue()).hasSize(2);
        submitter.ok("potluck start");
        Lab.eventually(30, () -> assertThat(queue()).isEmpty());

        recruit("2 --wait 0 --lifetime 30d --batch-option=" + hold()).succeeded();
        submitter.ok("potluck stop; potluck leave --force");
        Lab.eventually(30, () -> assertThat(queue()).isEmpty());
    }
}
