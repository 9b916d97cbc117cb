package potluck.coordinator.attempt;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import potluck.coordinator.output.Caller;
import potluck.coordinator.output.JobLog;
import potluck.coordinator.output.JobOutput;
import potluck.coordinator.output.OutputFiles;
import potluck.coordinator.output.OutputNames;
import potluck.core.JobId;
import potluck.dialect.Specs;
import potluck.mesh.TestNodeInfo;
import potluck.platform.Fixtures;
import potluck.protocol.FrameStream;
import potluck.protocol.Frames;
import potluck.protocol.job.JobProtocol;

class StagingProgressTest {
    @TempDir
    Path temp;

    /** What stderr gets of a transfer that reports once a second. */
    private List<String> linesOf(int seconds, boolean terminal, String option) throws IOException {
        ByteArrayOutputStream sent = new ByteArrayOutputStream();
        JobOutput output = new JobOutput(
                Fixtures.SCHEDULER,
                Specs.of(List.of("-n", "1", option, "prog")),
                terminal,
                new Caller(new FrameStream(InputStream.nullInputStream(), sent)),
                new JobLog(temp),
                new OutputFiles(
                        temp,
                        Specs.of(List.of("-n", "1", "prog")).streams(),
                        OutputNames.ofJob(new JobId("0a1b2c3d"), "prog", "ada")));
        AtomicLong now = new AtomicLong();
        StagingProgress progress = new StagingProgress(now::get, output, 1);
        for (int second = 1; second <= seconds; second++) {
            now.addAndGet(1000);
            progress.fetching(TestNodeInfo.node("birch", 1).id(), new JobProtocol.Fetching(second, seconds));
        }
        progress.finish();
        output.close();
        return Frames.in(sent.toByteArray());
    }

    @Test
    void aSlowTransferShowsOnAPipeNowAndThen() throws IOException {
        assertThat(linesOf(40, false, "--label"))
                .allMatch(line -> line.startsWith("2potluck: sending "))
                .map(line -> line.substring(line.indexOf(" to ")))
                .containsExactly(" to 1 node: 13%\n", " to 1 node: 50%\n", " to 1 node: 88%\n");
    }

    @Test
    void aFastOrQuietOneDoesNot() throws IOException {
        assertThat(linesOf(4, false, "--label")).isEmpty();
        assertThat(linesOf(40, false, "--quiet")).isEmpty();
    }

    @Test
    void aTerminalGetsOnlyTheBar() throws IOException {
        assertThat(linesOf(40, true, "--label")).isNotEmpty().noneMatch(line -> line.contains("\n"));
    }
}
