package potluck.agent.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.platform.state.Home;
import potluck.platform.time.Background;
import potluck.platform.time.Uptime;

/** The process outside the JVM that ends the agent's jobs when the agent dies or stalls. */
final class Watchdog {
    private static final Logger LOG = LoggerFactory.getLogger(Watchdog.class);

    // Shorter than a lease, so that the processes are gone before anyone counts on that.
    private static final Duration PATIENCE = Duration.ofSeconds(8);
    private static final Duration BEAT = Duration.ofSeconds(1);

    private final Mark mark;
    private final Consumer<Runnable> loop;
    private final Runnable onStall;
    private @Nullable Process process;
    private Background.@Nullable Alarm beats;
    private int jobs;
    private long beatAt;
    private long stalledAt = -1;

    /** Beats pass through {@code loop}, the thread that enforces leases: if that one is stuck, they stop. */
    Watchdog(Mark mark, Consumer<Runnable> loop, Runnable onStall) {
        this.mark = mark;
        this.loop = loop;
        this.onStall = onStall;
    }

    synchronized void jobStarts() throws IOException {
        if (jobs == 0) {
            tell("busy");
            beatAt = Uptime.millis();
            beats = Background.every(BEAT, () -> loop.accept(this::beat));
        }
        jobs++;
    }

    synchronized void jobEnded() {
        if (--jobs > 0) return;
        if (beats != null) beats.cancel();
        tellOrLog("idle");
    }

    /** Whether the watchdog may have struck, because this agent was silent for too long. */
    synchronized boolean mayHaveStruckSince(long time) {
        return isOverdue() || stalledAt >= time;
    }

    private boolean isOverdue() {
        return jobs > 0 && Uptime.millis() - beatAt > PATIENCE.toMillis() - 200;
    }

    private synchronized void beat() {
        if (jobs == 0) return;
        if (isOverdue()) {
            stalledAt = Uptime.millis();
            onStall.run();
        }
        beatAt = Uptime.millis();
        tellOrLog("busy");
    }

    private void tellOrLog(String word) {
        try {
            tell(word);
        } catch (IOException e) {
            LOG.error("cannot reach the watchdog", e);
        }
    }

    private void tell(String word) throws IOException {
        if (process == null || !process.isAlive()) {
            process = new ProcessBuilder(
                            Home.installation().resolve("libexec/watchdog").toString(),
                            mark.agent(),
                            "" + PATIENCE.toSeconds())
                    .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                    .redirectError(ProcessBuilder.Redirect.DISCARD)
                    .start();
        }
        process.getOutputStream().write((word + "\n").getBytes(UTF_8));
        process.getOutputStream().flush();
    }
}
