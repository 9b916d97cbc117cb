package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A Slurm cluster with no shared disk. */
class SlurmTest extends BatchPool {
    SlurmTest() {
        super("slurm");
    }

    @Override
    Lab form() {
        return Lab.up(3).with(system, 2);
    }

    @Override
    String listQueue() {
        return "squeue --noheader --array";
    }

    @Override
    String showJobs() {
        return "scontrol show job; for job in $(squeue -h -o %A); do scontrol write batch_script $job -; done";
    }

    @Override
    String onWorkers() {
        return "--batch-option=--exclude=h1";
    }

    @Override
    String hold() {
        return "--hold";
    }

    @Override
    void evict(JsonNode recruit) {
        submitter.ok(ENV + "scancel " + recruit.get("batch_id").asText());
    }

    @Test
    void aJobRunsInOneStepWithNoPool() {
        Result result = submit("-n 4 --ranks-per-node 2 --time 60s /srv/lab/act.openmpi")
                .finish()
                .succeeded();
        assertThat(Lab.nodesIn(result)).hasSize(4).allMatch(node -> node.startsWith("slurm-"));
        assertThat(queue()).isEmpty();
    }

    @Test
    @Tag("full")
    void heldAndRefusedJobsComeWithSlurmsReason() {
        submitter
                .run("SLURM_CONF=/dev/null mpi_submit -q -n 1 --slurm true")
                .refused(125, "Slurm refused the recruits");
        lab.create("--slots 0");
        recruit("1 --batch-option=-pnone").refused(125, "Slurm refused the recruits", "invalid partition");
        recruit("2 --batch-option=--hold").exited(125).said("is held, and 1 more will not join", "JobHeldUser");
        submitter
                .run("potluck recruit --dismiss "
                        + recruits().get(0).get("name").asText())
                .succeeded();
        assertThat(queue()).hasSize(1);
        submitter.ok(ENV + "scancel --user student");
        awaitRecruit("failed", "cancelled before it began");
    }
}
