package potluck.coordinator.output;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import potluck.core.JobId;
import potluck.dialect.Specs;
import potluck.platform.Fixtures;
import potluck.protocol.FrameStream;
import potluck.protocol.Frames;

class JobOutputTest {
    private final ByteArrayOutputStream sent = new ByteArrayOutputStream();

    @TempDir
    Path temp;

    private JobOutput output(String option) {
        return new JobOutput(
                Fixtures.SCHEDULER,
                Specs.of(List.of("-n", "2", option, "prog")),
                false,
                new Caller(new FrameStream(InputStream.nullInputStream(), sent)),
                new JobLog(temp),
                new OutputFiles(
                        temp,
                        Specs.of(List.of("-n", "1", "prog")).streams(),
                        OutputNames.ofJob(new JobId("0a1b2c3d"), "prog", "ada")));
    }

    private static void print(JobOutput output, int rank, boolean stderr, String text) {
        output.fromRank(rank, stderr, ("--" + text).getBytes(UTF_8), 2, text.length());
    }

    private String stream(char kind) throws IOException {
        return Frames.in(sent.toByteArray()).stream()
                .filter(frame -> frame.charAt(0) == kind)
                .map(frame -> frame.substring(1))
                .collect(Collectors.joining());
    }

    @Test
    void everyLineHasOneLabelHoweverItArrives() throws IOException {
        JobOutput output = output("--label");
        print(output, 0, false, "one\n\ntw");
        print(output, 1, true, "aside\n");
        print(output, 0, false, "o\nthr");
        print(output, 1, false, "other\n");
        print(output, 0, false, "ee\n");

        assertThat(stream('1')).isEqualTo("[0] one\n[0] \n[0] two\n[0] thr\n[1] other\n[0] ee\n");
        assertThat(stream('2')).isEqualTo("[1] aside\n");
    }

    @Test
    void stdoutIsByteForByteAndOurOwnLinesAreText() throws Exception {
        JobOutput output = output("--quiet");
        print(output, 0, false, "a\033");
        print(output, 1, false, "b");
        print(output, 1, true, "unfinished");
        output.progress("waiting");
        output.warn("evil\033[2J");
        output.flush();

        assertThat(stream('1')).isEqualTo("a\033b");
        assertThat(stream('2')).isEqualTo("unfinished\npotluck: evil\\x1b[2J\n");
        assertThat(SavedLog.replay(temp)).isEqualTo(Frames.in(sent.toByteArray()));
    }
}
