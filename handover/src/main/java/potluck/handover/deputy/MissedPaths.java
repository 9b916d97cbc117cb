package potluck.handover.deputy;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import potluck.core.RawText;
import potluck.handover.link.HandOverTerms;
import potluck.platform.state.Home;

/** Writes down, for its submitter to judge, each path that one job's ranks have not found in the snapshot. */
public final class MissedPaths implements Consumer<String> {
    private static final int MOST = 100_000;

    private final Path file;
    private final Set<String> known = new HashSet<>();

    /** {@code record} is the job's directory. */
    public MissedPaths(Path record) {
        file = record.resolve(HandOverTerms.MISSED);
    }

    /** Fails if it cannot be written, since the job must not go on as if the path were nowhere. */
    @Override
    public synchronized void accept(String path) {
        String entry = known.size() < MOST ? path : HandOverTerms.TOO_MANY;
        if (known.contains(entry)) return;
        try {
            Home.makePrivate(Objects.requireNonNull(file.getParent()));
            Files.write(file, RawText.encode(entry + "\0"), StandardOpenOption.CREATE, StandardOpenOption.APPEND);
            known.add(entry);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
