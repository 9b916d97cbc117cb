package potluck.submit;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import potluck.protocol.local.Invocation;

/** Reads stdin for rank 0, in a way that neither stops a background job nor delays the command's exit. */
final class Stdin {
    private static final long GLANCE_MILLIS = 200;
    private static final InputStream IN = new FileInputStream(FileDescriptor.in);

    private Stdin() {}

    /** As {@link InputStream#read(byte[])}; a stream that cannot be read is an empty one. */
    static int read(byte[] chunk) throws InterruptedException {
        try {
            // Reading the terminal from the background would suspend this process, and its job's output.
            while (Invocation.isTerminal(0) && isInBackground()) Thread.sleep(GLANCE_MILLIS);
            return IN.read(chunk);
        } catch (IOException e) {
            return -1;
        }
    }

    private static boolean isInBackground() throws IOException {
        String stat = new String(Files.readAllBytes(Path.of("/proc/self/stat")), ISO_8859_1);
        // After the name: state, parent, process group, session, terminal, the terminal's foreground group.
        String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ", 7);
        return !fields[5].equals("-1") && !fields[5].equals(fields[2]);
    }
}
