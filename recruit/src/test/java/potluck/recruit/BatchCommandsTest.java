package potluck.recruit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import potluck.platform.host.Commands;
import potluck.platform.host.SystemFiles;
import potluck.recruit.BatchJob.Phase;

/** What follows when a batch system's commands fail. Scripts stand in for them, with the words of the real ones. */
class BatchCommandsTest {
    private static final String NOT_REMOVED = "echo \"Couldn't find/remove all jobs in cluster 2\"; exit 1";
    private static final String EXPIRED = "echo AUTHENTICATE:1003:Failed to authenticate with any method; ";

    @TempDir
    Path temp;

    private void program(String path, String script) throws IOException {
        Path file = temp.resolve(path);
        Files.createDirectories(file.getParent());
        Files.writeString(file, "#!/bin/sh\n" + script + "\n");
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwx------"));
    }

    private BatchSystem system(String name) {
        return BatchSystem.of(name, temp, Map.of("PATH", temp + "/bin:" + Commands.SYSTEM_PATH));
    }

    @Test
    void jobsThatCondorCouldNotRemoveAreNotTakenForGone() throws IOException {
        program("bin/condor_rm", EXPIRED + NOT_REMOVED);
        for (String queue : List.of("[ $1 = -factory ] || echo 1", "[ $1 != -factory ] || echo 1", "exit 1")) {
            program("bin/condor_q", queue);
            assertThatThrownBy(() -> system("condor").removeAll("2")).hasMessageContaining("Failed to authenticate");
            assertThatThrownBy(() -> system("condor").removeAll("")).hasMessageContaining("Failed to authenticate");
        }
    }

    @Test
    void jobsThatHaveLeftCondorsQueueAreNoError() throws IOException {
        program("bin/condor_rm", NOT_REMOVED);
        program("bin/condor_q", "echo \"$*\" >>asked; [ $1 = -factory ] || echo 3");

        system("condor").removeAll("2");

        assertThat(temp.resolve("asked")).content().contains("2 -af JobStatus");
    }

    @Test
    void aJobThatCondorHasYetToMakeIsQueuedUntilItsClusterIsRemoved() throws IOException {
        program("bin/condor_q", "");
        String events = """
                035 (001.-01.000) 2027-01-02 08:56:47 Cluster submitted from host: <127.0.0.1:9618>
                ...
                009 (001.000.000) 2027-01-02 08:56:50 Job was aborted.
                \tvia condor_rm (by user ada)
                ...
                000 (001.001.000) 2027-01-02 08:56:50 Job submitted from host: <127.0.0.1:9618>
                ...
                """;
        Files.writeString(temp.resolve("events.log"), events);
        IntFunction<BatchJob> jobs = system("condor").query("1");
        assertThat(List.of(jobs.apply(0), jobs.apply(1), jobs.apply(2)))
                .extracting(BatchJob::phase)
                .containsExactly(Phase.GONE, Phase.WAITING, Phase.WAITING);

        Files.writeString(
                temp.resolve("events.log"), events + "036 (001.-01.000) 2027-01-02 08:56:54 Cluster removed\n");
        assertThat(system("condor").query("1").apply(2).phase()).isEqualTo(Phase.GONE);
    }

    @Test
    void aSlurmJobStartsFromAWholeKitAfterSbcastWasInterrupted() throws IOException {
        program("kit/potluck/bin/potluck", "cat >&2");
        program("kit/potluck/runtime/bin/java", "");
        program("kit/potluck/libexec/potluck-native", "");
        Commands.run("tar", "-C", temp + "/kit", "-czf", temp + "/" + BatchSystem.KIT, "potluck");
        Files.writeString(temp.resolve(BatchSystem.INVITE), "the invite");
        program("bin/scontrol", "");
        program("bin/sbcast", """
                [ ! -e "$4" ] || { echo 'sbcast: error: REQUEST_FILE_BCAST(n1): File exists'; exit 1; }
                [ -e tried ] || { touch tried; head -c 20 "$3" >"$4"; echo 'sbcast: error: Socket timed out'; exit 1; }
                cp "$3" "$4"
                """);
        Path script = Files.writeString(
                temp.resolve("script"),
                Files.readString(Path.of("../submit/src/main/dist/libexec/recruit"))
                        + RecruitScript.data(BatchSystemTest.order("slurm", List.of(), List.of()), temp, List.of()));
        ProcessBuilder builder = new ProcessBuilder("bash", script.toString())
                .redirectErrorStream(true)
                .redirectOutput(temp.resolve("words").toFile());
        builder.environment()
                .putAll(Map.of(
                        "PATH", temp + "/bin",
                        "SLURM_ARRAY_JOB_ID", "7",
                        "SLURM_ARRAY_TASK_ID", "0",
                        "SLURM_JOB_ID", "8",
                        "SLURM_CPUS_ON_NODE", "1"));
        Process job = builder.start();
        try {
            Awaitility.await().until(() -> Files.exists(Path.of(Slurm.dropPrefix(temp) + "8")));
            BatchJob running = new BatchJob(Phase.RUNNING, "n1", "", "8");

            assertThatThrownBy(() -> system("slurm").deliver(running)).hasMessageContaining("timed out");
            system("slurm").deliver(running);

            assertThat(job.onExit()).succeedsWithin(Duration.ofSeconds(20));
            assertThat(SystemFiles.read(temp.resolve("words"))).isEqualTo("the invite");
        } finally {
            job.destroy();
        }
    }
}
