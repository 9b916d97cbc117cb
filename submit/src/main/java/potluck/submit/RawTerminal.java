package potluck.submit;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import potluck.platform.host.Commands;
import potluck.platform.time.Threads;

/** The user's terminal, while a program elsewhere takes every key. Without a terminal it does nothing, and has no rows. */
final class RawTerminal implements Closeable {
    private final String settings;
    private final String[] size;
    private boolean isRaw;

    RawTerminal() {
        boolean isThere = Stream.of(0, 1).allMatch(RawTerminal::isTerminal);
        settings = isThere ? stty("-g") : "";
        size = (settings.isEmpty() ? "" : stty("size")).split(" ", -1);
    }

    static boolean isTerminal(int descriptor) {
        try {
            return Files.readSymbolicLink(Path.of("/proc/self/fd/" + descriptor))
                    .toString()
                    .matches("/dev/(pts/|tty).*");
        } catch (IOException e) {
            return false;
        }
    }

    private static String stty(String... words) {
        Commands.Result result = Commands.run(Stream.concat(Stream.of("stty", "-F", "/dev/tty"), Stream.of(words))
                .toArray(String[]::new));
        return result.succeeded() ? result.output() : "";
    }

    int rows() {
        return dimension(0, 24);
    }

    int columns() {
        return dimension(1, 80);
    }

    private int dimension(int index, int usual) {
        if (size.length < 2) return 0;
        return size[index].equals("0") ? usual : Integer.parseInt(size[index]);
    }

    synchronized void enter() {
        if (isRaw || settings.isEmpty()) return;
        isRaw = true;
        Threads.atExit("reset-terminal", this::close);
        // Output is left as it is, so that potluck's own lines begin at the margin.
        stty("raw", "-echo", "opost");
    }

    @Override
    public synchronized void close() {
        if (isRaw) stty(settings);
        isRaw = false;
    }
}
