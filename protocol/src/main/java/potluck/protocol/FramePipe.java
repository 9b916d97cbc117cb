package potluck.protocol;

import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.Pipe;
import java.util.List;

/** One end of a two-way pipe within this process. Closing it fails a read or write that is blocked at either end. */
public final class FramePipe implements Closeable {
    private final InputStream in;
    private final OutputStream out;
    private final FrameStream frames;
    private final Pipe.SourceChannel source;

    private FramePipe(Pipe incoming, Pipe outgoing) {
        source = incoming.source();
        in = new BufferedInputStream(Channels.newInputStream(source));
        out = Channels.newOutputStream(outgoing.sink());
        frames = new FrameStream(in, out);
    }

    public static List<FramePipe> pair() throws IOException {
        Pipe there = Pipe.open();
        Pipe back = Pipe.open();
        return List.of(new FramePipe(back, there), new FramePipe(there, back));
    }

    public InputStream in() {
        return in;
    }

    public OutputStream out() {
        return out;
    }

    public FrameStream frames() {
        return frames;
    }

    @Override
    public void close() throws IOException {
        try (source) {
            out.close();
        }
    }
}
