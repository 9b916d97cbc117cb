package potluck.agent.process;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import potluck.platform.Quietly;

/**
 * The reading end of a named pipe whose writers come and go. It is also held open for writing, so opening never
 * blocks, and the end of the stream comes only after {@link #seal}.
 */
final class Pipe {
    private final RandomAccessFile holder;
    private final FileInputStream in;

    Pipe(Path path) throws IOException {
        holder = new RandomAccessFile(path.toFile(), "rw");
        in = new FileInputStream(path.toFile());
    }

    InputStream in() {
        return in;
    }

    void seal() {
        Quietly.close(holder);
    }
}
