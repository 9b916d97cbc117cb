package potluck.coordinator.output;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import potluck.core.FailureException;
import potluck.platform.Fixtures;
import potluck.protocol.FrameStream;
import potluck.protocol.Frames;

@Timeout(30)
class JobLogTest {
    @TempDir
    Path temp;

    private static void append(JobLog log, String text) {
        log.append('1', text.getBytes(UTF_8), 0, text.length());
    }

    @Test
    void aLongLogKeepsItsEndAndSaysSo() throws Exception {
        try (JobLog log = new JobLog(temp)) {
            for (char c = 'a'; c <= 'x'; c++) append(log, String.valueOf(c).repeat(1 << 20));
        }
        List<String> frames = SavedLog.replay(temp);

        assertThat(frames.get(0)).startsWith("2potluck: some output is missing");
        assertThat(frames.stream().skip(1).map(frame -> frame.substring(1, 2)).collect(Collectors.joining()))
                .isEqualTo("ijklmnopqrstuvwx");
    }

    @Test
    void aLogCutByACrashGivesItsWholeFrames() throws Exception {
        try (JobLog log = new JobLog(temp)) {
            append(log, "whole");
            append(log, "cut");
        }
        Path segment = temp.resolve("output.0");
        Files.write(segment, Arrays.copyOf(Files.readAllBytes(segment), (int) Files.size(segment) - 1));

        assertThat(SavedLog.replay(temp)).containsExactly("1whole");
    }

    @Test
    void aFollowerGetsEachFrameOnceAndEndsWithTheJob() throws Exception {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        JobLog log = new JobLog(temp);
        append(log, "before");
        CompletableFuture<Boolean> follower = Fixtures.SCHEDULER.call(() -> {
            log.replay(new FrameStream(InputStream.nullInputStream(), out), true);
            return true;
        });
        await().until(() -> out.size() > 0);
        append(log, "after");
        log.close();
        follower.get();

        assertThat(Frames.in(out.toByteArray())).containsExactly("1before", "1after");
    }

    @Test
    void aLogThatCannotBeWrittenDoesNotFailTheJob() throws Exception {
        Path blocked = Fixtures.put(temp, "file", "").resolve("job");
        append(new JobLog(blocked), "lost");

        assertThat(SavedLog.replay(blocked)).isEmpty();
    }

    @Test
    void theOnlyCopyIsKeptWholeUpToItsLimitAndThenRefused() throws Exception {
        byte[] chunk = new byte[1 << 20];
        try (JobLog log = new JobLog(temp, 25 << 20)) {
            for (int i = 0; i < 24; i++) log.appendOnlyCopy('1', chunk, 0, chunk.length);
            assertThatThrownBy(() -> log.appendOnlyCopy('1', chunk, 0, chunk.length))
                    .isInstanceOf(FailureException.class);
        }
        assertThat(SavedLog.replay(temp)).hasSize(24);
    }
}
