package potluck.handover.taker;

import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Enumeration;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.apache.commons.io.function.Uncheck;
import potluck.handover.files.TreeEntry;
import potluck.handover.files.TreeList;
import potluck.handover.link.HandOverCall;
import potluck.handover.link.Wire;
import potluck.platform.Resources;

/** Gives the bytes of a list of files: from this machine where it has them, and otherwise from the submitter. */
final class Supply {
    /** Where this machine has a file's bytes, in one or more parts. */
    interface Finder {
        Optional<List<Path>> find(TreeEntry file) throws IOException;
    }

    interface Sink {
        /** {@code bytes} is empty unless it is a file. */
        void take(TreeEntry entry, InputStream bytes) throws IOException;
    }

    /** Makes a finder for one pass through the list. */
    interface Finders {
        Finder open(Resources until) throws IOException;
    }

    private final Path entries;
    private final Path missing;
    private final Finders finders;
    private long missingBytes;

    /** Works out which of {@code entries} are missing. */
    Supply(Path entries, Finders finders) throws IOException {
        this.entries = entries;
        this.finders = finders;
        missing = Path.of(entries + ".missing");
        Resources open = new Resources();
        try (TreeList.Reader in = new TreeList.Reader(entries);
                TreeList.Writer out = new TreeList.Writer(missing)) {
            Finder finder = finders.open(open);
            for (TreeEntry entry = in.take(); entry != null; entry = in.take()) {
                if (entry.content().size() == 0 || finder.find(entry).isPresent()) continue;
                out.add(entry);
                missingBytes += entry.content().size();
            }
            out.finish();
        } finally {
            open.close();
        }
    }

    void deliver(Wire submitter, Sink sink) throws IOException {
        submitter.send(new HandOverCall.Wanted(missingBytes));
        submitter.sendList(missing);
        Resources open = new Resources();
        try {
            Finder finder = finders.open(open);
            TreeList.compare(entries, missing, (path, entry, wanted) -> {
                TreeEntry next = Objects.requireNonNull(entry);
                try (InputStream bytes = wanted != null
                        ? submitter.body()
                        : next.content().size() == 0 ? InputStream.nullInputStream() : local(next, finder)) {
                    sink.take(next, bytes);
                }
            });
        } finally {
            open.close();
        }
    }

    @SuppressWarnings("JdkObsolete") // SequenceInputStream takes nothing else.
    private static InputStream local(TreeEntry file, Finder finder) throws IOException {
        Iterator<Path> parts = finder.find(file)
                .orElseThrow(() -> new IOException(file.path() + " has just left its cache"))
                .iterator();
        return new SequenceInputStream(new Enumeration<>() {
            @Override
            public boolean hasMoreElements() {
                return parts.hasNext();
            }

            @Override
            public InputStream nextElement() {
                return Uncheck.get(() -> Files.newInputStream(parts.next()));
            }
        });
    }
}
