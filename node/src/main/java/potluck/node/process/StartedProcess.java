package potluck.node.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CodingErrorAction;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import potluck.core.Ending;
import potluck.core.WaitStatus;

/** A launcher or its daemon. What it prints is its own: the ranks' output goes another way. One thread reports to it. */
final class StartedProcess {
    private static final int MAX_KEPT = 8000;

    private volatile Consumer<String> onWords = words -> {};
    private final CompletableFuture<Ending> ending = new CompletableFuture<>();
    private final CharsetDecoder decoder = UTF_8.newDecoder().onMalformedInput(CodingErrorAction.REPLACE);
    private final StringBuilder kept = new StringBuilder();
    private ByteBuffer undecoded = ByteBuffer.allocate(0);

    void tellWordsTo(Consumer<String> hearer) {
        onWords = hearer;
    }

    /** {@code bytes} may end in the middle of a character. */
    void printed(byte[] bytes) {
        undecoded = ByteBuffer.allocate(undecoded.remaining() + bytes.length)
                .put(undecoded)
                .put(bytes)
                .flip();
        CharBuffer text = CharBuffer.allocate(undecoded.remaining());
        decoder.decode(undecoded, text, false);
        String words = text.flip().toString();
        kept.append(words, 0, Math.min(words.length(), MAX_KEPT - kept.length()));
        onWords.accept(words);
    }

    /** Only the first call counts. */
    void ended(WaitStatus status, String lastWords) {
        ending.complete(new Ending(status, (kept + "\n" + lastWords).strip()));
    }

    CompletableFuture<Ending> ending() {
        return ending;
    }
}
