package potluck.agent.pool;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.api.Test;

class DependenciesOnAPoolTest extends OnAPool {
    private static final String UNTIL_GO = "until [ -e go ]; do sleep 0.05; done; ";

    @Test
    void aJobWaitsForThoseBeforeItAndHoldsNoSlotsMeanwhile() throws IOException {
        PoolNode ash = pool.add("ash", 2);
        String first = ash.detach("-n 1", UNTIL_GO + "echo made >input");
        String second = ash.detach("-n 2 --output out --after " + first, "cat input");

        assertThat(ash.why(second).reason()).isEqualTo("is to start when job " + first + " succeeds");
        ash.run("-n 1 --wait 20s", "touch go");

        assertThat(ash.await(second).exitCode()).isZero();
        assertThat(ash.directory.resolve("out")).hasContent("made\nmade\n");
    }

    @Test
    void aFailureGoesDownTheChainAndStartsWhatWaitedForIt() throws IOException {
        PoolNode ash = pool.add("ash", 1);
        String first = ash.detach("-n 1", UNTIL_GO + "exit 3");
        String second = ash.detach("-n 1 --after " + first, "touch wrong");
        String third = ash.detach("-n 1 --after " + second, "touch wrong");
        String rescue = ash.batch("-d afternotok:" + first + ",afterany:" + third, "true")
                .exits(0)
                .lines()
                .get(0);
        Files.createFile(ash.directory.resolve("go"));

        assertThat(ash.await(rescue).exitCode()).isZero();
        assertThat(ash.why(second).failure().cause()).endsWith("to succeed, and that failed with status 3");
        assertThat(ash.why(third).exitCode()).isEqualTo(125);
        assertThat(ash.directory.resolve("wrong")).doesNotExist();
    }

    @Test
    void jobsOfOneNameTakeTurns() throws IOException {
        PoolNode ash = pool.add("ash", 3);
        String options = "-n 1 --name one --singleton --append --output out";
        ash.detach(options, UNTIL_GO + "echo 1");
        ash.detach(options, "sleep 0.3; echo 2");
        String last = ash.detach(options, "echo 3");
        Files.createFile(ash.directory.resolve("go"));
        ash.await(last);
        assertThat(ash.directory.resolve("out")).hasContent("1\n2\n3\n");
    }

    @Test
    void anUnknownJobAndACycleAreRefused() throws IOException {
        PoolNode ash = pool.add("ash", 2);
        ash.start("-n 1 --after ffffffff", "true").exits(125).says("cannot wait for job 'ffffffff'");
        assertThat(ash.jobs()).isEmpty();

        ash.batch("-W -o out", "sbatch -W --no-live -d afterok:$SLURM_JOB_ID --wrap true")
                .exits(1)
                .says("the script exited with status 1");
        assertThat(ash.directory.resolve("out")).content().contains("the job could never start");
    }

    @Test
    void aScriptSubmitsItsSuccessorAndIsNotChangedByLaterEdits() throws IOException {
        PoolNode ash = pool.add("ash", 1);
        ash.detach("-n 1", UNTIL_GO + "true");
        String first = ash.batch(
                        "-o out",
                        "sbatch --parsable --no-live -d afterok:$SLURM_JOB_ID -o next --wrap 'srun /bin/echo second' >id; echo first")
                .exits(0)
                .lines()
                .get(0);
        Files.writeString(ash.directory.resolve("job.sh"), "#!/bin/sh\necho edited\n");
        Files.createFile(ash.directory.resolve("go"));

        assertThat(ash.await(first).exitCode()).isZero();
        assertThat(ash.await(Files.readString(ash.directory.resolve("id")).strip())
                        .exitCode())
                .isZero();
        assertThat(ash.directory.resolve("out")).hasContent("first\n");
        assertThat(ash.directory.resolve("next")).hasContent("second\n");
    }

    @Test
    void anOutputFileThatCannotBeWrittenIsNoSuccess() throws IOException {
        PoolNode ash = pool.add("ash", 1);
        ash.batch("-o job.sh/out", "true").exits(125).says("job.sh is not a directory");
        ash.start("-n 1 --output /dev/full", "echo lost").exits(125).says("cannot write the job's output to /dev/full");
    }
}
