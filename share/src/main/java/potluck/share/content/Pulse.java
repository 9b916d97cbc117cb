package potluck.share.content;

import java.io.IOException;
import java.io.OutputStream;

/** How long work on a mount shows that it is not stuck. A beat throws once nobody waits for the work any more. */
public interface Pulse {
    Pulse NONE = () -> {};

    void beat() throws IOException;

    /** The next step moves a lot of data, so it may take longer than others. */
    default void beatBeforeBulk() throws IOException {
        beat();
    }

    /** Beats for each write to {@code out}. Closing the result does not close {@code out}. */
    default OutputStream watching(OutputStream out) {
        return new OutputStream() {
            @Override
            public void write(int b) throws IOException {
                out.write(b);
            }

            @Override
            public void write(byte[] bytes, int offset, int length) throws IOException {
                beatBeforeBulk();
                out.write(bytes, offset, length);
            }
        };
    }
}
