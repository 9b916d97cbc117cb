package potluck.recruit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import potluck.protocol.local.RecruitOrder;
import potluck.protocol.local.Tenure;
import potluck.recruit.BatchJob.Phase;

/** The states and options that the test daemons do not produce. */
class BatchSystemTest {
    static RecruitOrder order(String system, List<String> batchOptions, List<String> nodeOptions) {
        return new RecruitOrder(system, 3, 4, new Tenure(0, 3_600_000, false, 0), batchOptions, nodeOptions, Map.of());
    }

    @Test
    void condorsRowsAreReadAmongItsWarnings() {
        assertThat(Condor.parse("""
                        WARNING: a line of its own
                        0\t1\tundefined\tno match found \tundefined
                        1\t7\tslot1_2@node.example\tundefined\tundefined
                        2\t5\tundefined\tundefined\tJob has gone over\tcgroup memory limit
                        3\t6\tslot1@b\tundefined\tundefined"""))
                .isEqualTo(Map.of(
                        0, new BatchJob(Phase.WAITING, "", "no match found", ""),
                        1, new BatchJob(Phase.RUNNING, "node.example", "", ""),
                        2, new BatchJob(Phase.HELD, "", "Job has gone over\tcgroup memory limit", ""),
                        3, new BatchJob(Phase.ENDING, "b", "", "")));
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', textBlock = """
            PENDING||Resources|(null); WAITING; Resources
            PENDING||QOSMaxJobsPerUserLimit|(null); WAITING; QOSMaxJobsPerUserLimit
            PENDING||PartitionTimeLimit|(null); HELD; PartitionTimeLimit
            PENDING||QOSMaxWallDurationPerJobLimit|(null); HELD; QOSMaxWallDurationPerJobLimit
            PENDING||launch failed requeued held|(null); HELD; launch failed requeued held
            PENDING||Job's QOS not permitted to use this partition (all allows normal not long)|(null); HELD; Job's QOS not permitted to use this partition (all allows normal not long)
            PENDING||Job's account not known, so it can't use this partition (all allows lab)|(null); HELD; Job's account not known, so it can't use this partition (all allows lab)
            PENDING||QOSMinCpuNotSatisfied|(null); HELD; QOSMinCpuNotSatisfied
            PENDING||QOSMinGRES|(null); HELD; QOSMinGRES
            PENDING||MaxMemPerLimit|(null); HELD; MaxMemPerLimit
            PENDING||ReservationDeleted|(null); HELD; ReservationDeleted
            PENDING||JobHoldMaxRequeue|(null); HELD; JobHoldMaxRequeue
            PENDING||ReqNodeNotAvail, May be reserved for other job|(null); WAITING; ReqNodeNotAvail, May be reserved for other job
            COMPLETING|n1|None|(null); ENDING; ''
            FAILED|n1|NonZeroExitCode|potluck: a|b; GONE; potluck: a|b
            FAILED|n1|NonZeroExitCode|the site's note; GONE; Slurm ended it as FAILED (NonZeroExitCode)
            PREEMPTED|n1|None|potluck: it was told to stop; GONE; Slurm ended it as PREEMPTED
            """)
    void slurmsStates(String row, Phase phase, String reason) {
        BatchJob job = Slurm.parse("7|41|" + row).get(7);
        assertThat(job.phase()).isEqualTo(phase);
        assertThat(job.reason()).isEqualTo(reason);
        assertThat(job.allocation()).isEqualTo("41");
    }

    @Test
    void theUsersOptionsComeAfterOurs() {
        assertThat(new Condor(Path.of("/a"), Map.of())
                        .description(order("condor", List.of("request_memory = 9G"), List.of())))
                .containsSubsequence("request_cpus = 4\n", "request_memory = 3328\n")
                .endsWith("\nrequest_memory = 9G\nqueue 3\n");
        assertThat(new Slurm(Path.of("/a"), Map.of()).submitCommand(order("slurm", List.of("--time=5"), List.of())))
                .contains("--array=0-2", "--cpus-per-task=4")
                .endsWith("--time=63", "--time=5", "potluck-recruit");
    }

    @ParameterizedTest
    @ValueSource(strings = {"queue 100", "a = 1\nqueue", "a = 1 \\", "-name other", ""})
    void whatIsNotOneLineOfASubmitFileIsRefused(String option) {
        assertThatThrownBy(() -> new Condor(Path.of("/"), Map.of()).check(order("condor", List.of(option), List.of())))
                .hasMessageContaining("--batch-option");
    }

    @ParameterizedTest
    @ValueSource(strings = {"--clusters=b", "-Mb", "--array=1-9", "--wait", "--wrap=true"})
    void whatWouldHideTheJobsFromSlurmsQueueIsRefused(String option) {
        assertThatThrownBy(() -> new Slurm(Path.of("/"), Map.of()).check(order("slurm", List.of(option), List.of())))
                .hasMessageContaining("--batch-option");
    }

    @Test
    void onlyWhatTheCommandsNeedIsKeptOfTheEnvironment() {
        assertThat(BatchSystem.settingsIn(Map.of(
                        "PATH",
                        "/bin",
                        "_condor_SCHEDD_HOST",
                        "a",
                        "SLURM_CONF",
                        "b",
                        "SLURM_JOB_ID",
                        "1",
                        "POTLUCK_INVITE",
                        "c",
                        "API_KEY",
                        "d")))
                .containsOnlyKeys("PATH", "_condor_SCHEDD_HOST", "SLURM_CONF");
    }
}
