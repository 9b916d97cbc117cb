package potluck.agent;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogManager;
import java.util.logging.LogRecord;
import org.jspecify.annotations.Nullable;
import potluck.core.Text;

/** The agent's log: at most 1 MiB, and one older file beside it. Until a start has worked, it stays in memory. */
final class AgentLog extends Handler {
    private static final long MAX_BYTES = 1 << 20;

    // Kept, since the log manager holds loggers only weakly.
    private static final java.util.logging.Logger JGROUPS = java.util.logging.Logger.getLogger("org.jgroups");

    private final StringBuilder pending = new StringBuilder();
    private @Nullable Path file;

    static AgentLog install() {
        LogManager.getLogManager().reset();
        AgentLog log = new AgentLog();
        boolean debug = System.getenv("POTLUCK_DEBUG") != null;
        java.util.logging.Logger root = java.util.logging.Logger.getLogger("");
        root.addHandler(log);
        root.setLevel(debug ? Level.FINE : Level.INFO);
        JGROUPS.setLevel(debug ? Level.FINE : Level.WARNING);
        return log;
    }

    synchronized void writeTo(Path target) {
        file = target;
        flush();
    }

    @Override
    public synchronized void publish(LogRecord entry) {
        if (pending.length() > MAX_BYTES) return;
        pending.append(entry.getInstant())
                .append(' ')
                .append(entry.getLevel())
                .append(' ')
                .append(Text.printable(String.valueOf(entry.getMessage())))
                .append('\n');
        if (entry.getThrown() != null) {
            StringWriter trace = new StringWriter();
            entry.getThrown().printStackTrace(new PrintWriter(trace));
            trace.toString()
                    .lines()
                    .forEach(line -> pending.append("  ")
                            .append(Text.printable(line.strip()))
                            .append('\n'));
        }
        flush();
    }

    @Override
    public synchronized void flush() {
        if (file == null) return;
        try {
            Files.writeString(file, pending, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
            if (Files.size(file) > MAX_BYTES)
                Files.move(file, Path.of(file + ".old"), StandardCopyOption.REPLACE_EXISTING);
        } catch (IOException e) {
            // There is nowhere else to say it, and a full disk must not stop the agent.
        }
        pending.setLength(0);
    }

    @Override
    public void close() {}
}
