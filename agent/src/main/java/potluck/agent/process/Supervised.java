package potluck.agent.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.InputStreamReader;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import potluck.platform.time.Background;
import potluck.platform.time.Futures;

/** A launcher or its daemon. What it prints is its own: the ranks' output goes another way. */
public final class Supervised {
    private static final int MAX_KEPT = 8000;
    private static final Duration LAST_WORDS_PATIENCE = Duration.ofMillis(200);

    /** How it ended, with the first of what it printed. */
    public record Ending(int status, String words) {}

    private final Process process;
    private final StringBuilder words = new StringBuilder();
    private final CompletableFuture<Boolean> silent;

    Supervised(Process process, Consumer<String> onWords) {
        this.process = process;
        silent = Background.call(() -> {
            try (InputStreamReader in = new InputStreamReader(process.getInputStream(), UTF_8)) {
                char[] buffer = new char[1024];
                for (int count = in.read(buffer); count >= 0; count = in.read(buffer)) {
                    keep(buffer, count);
                    onWords.accept(new String(buffer, 0, count));
                }
            }
            return true;
        });
    }

    private synchronized void keep(char[] buffer, int count) {
        words.append(buffer, 0, Math.min(count, MAX_KEPT - words.length()));
    }

    public Ending await() throws InterruptedException {
        int status = process.waitFor();
        // A descendant may hold the pipe open for good.
        if (status != 0) Futures.within(LAST_WORDS_PATIENCE, silent);
        return new Ending(status, words());
    }

    private synchronized String words() {
        return words.toString().strip();
    }
}
