package potluck.share.serving;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.util.Deque;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import potluck.platform.host.DiskSync;
import potluck.platform.state.Home;
import potluck.protocol.files.FileStatus;
import potluck.share.content.Disk;
import potluck.share.content.ResultPlaces;
import potluck.share.content.Stamp;

/** What workers have changed in one attempt, with the originals, so that a retry can start from the files as they were. Paths are those on the disk. */
final class Undo {
    private static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    /** One file that workers have made or changed. */
    static final class Changed {
        final boolean wasChangedHere;
        private volatile long lastNanos = Stamp.nowNanos();

        Changed(boolean wasChangedHere) {
            this.wasChangedHere = wasChangedHere;
        }

        boolean isOnlyByWorkers(Stamp now) {
            return !wasChangedHere && now.modifiedNanos() <= lastNanos + TICK_NANOS;
        }
    }

    /** Writes a file's bytes as they are. */
    interface Source {
        void copyTo(FileChannel copy) throws IOException;
    }

    /** Takes a file out of the retry's way, without destroying it. */
    interface Aside {
        void put(Path file) throws IOException;
    }

    enum Kind {
        /** {@code other} is the original, unless there was nothing. */
        WROTE,
        MADE_DIRECTORY,
        REMOVED_DIRECTORY,
        LINKED,
        /** {@code other} is the name before, and {@code inode} the file's number. */
        RENAMED
    }

    /** One change, as the journal has it. {@code file} is null unless it is the first to a file that may change again. */
    record Entry(
            Kind kind,
            Path path,
            @Nullable Path other,
            long inode,
            boolean wasChangedHere,
            @Nullable FileIdentity file) {}

    private record Done(Entry entry, Changed changed) {}

    private final ResultPlaces places;
    private final Map<FileIdentity, Changed> changed;
    private final long startNanos = Stamp.nowNanos();
    private final Deque<Done> entries = new ConcurrentLinkedDeque<>();
    private final UndoJournal journal;

    /** It begins with what {@code journal} has from an earlier agent. */
    Undo(ResultPlaces places, Map<FileIdentity, Changed> changed, UndoJournal journal) {
        this.places = places;
        this.changed = changed;
        this.journal = journal;
        for (Entry entry : journal.read()) {
            Changed earlier = new Changed(entry.wasChangedHere());
            earlier.lastNanos = journal.lastChangeNanos();
            entries.push(new Done(entry, earlier));
            if (entry.file() != null) changed.put(entry.file(), earlier);
        }
    }

    private Changed note(Kind kind, Path path, @Nullable Path other, long inode, boolean wasChangedHere) {
        return note(new Entry(kind, path, other, inode, wasChangedHere, null));
    }

    private Changed note(Entry entry) {
        Done done = new Done(entry, new Changed(entry.wasChangedHere()));
        entries.push(done);
        journal.append(done.entry());
        return done.changed();
    }

    /** A worker has just changed that file. */
    void touch(Changed file) {
        file.lastNanos = Stamp.nowNanos();
        journal.touch();
    }

    Changed made(Path path, FileStatus file) {
        Changed now = note(new Entry(
                file.isDirectory() ? Kind.MADE_DIRECTORY : Kind.WROTE, path, null, 0, false, FileIdentity.of(file)));
        changed.put(FileIdentity.of(file), now);
        return now;
    }

    /** For a file that the job's ranks on this machine have made, and so has no original. */
    Changed shared(Path path, FileStatus file) {
        return changed.computeIfAbsent(
                FileIdentity.of(file), identity -> note(new Entry(Kind.WROTE, path, null, 0, true, identity)));
    }

    /** Before the first change to a file's bytes or mode. Returns when the original is on the disk. */
    Changed keep(Path path, FileStatus file, Source source) throws IOException {
        Changed known = changed.get(FileIdentity.of(file));
        if (known != null) return known;
        Changed now = note(new Entry(
                Kind.WROTE,
                path,
                copy(vacancy(path), file, source),
                0,
                file.modified() >= startNanos,
                FileIdentity.of(file)));
        changed.put(FileIdentity.of(file), now);
        return now;
    }

    /** Before a name of the user's is removed or replaced. */
    void keepName(Path path, FileStatus file, Source source) throws IOException {
        if (file.isDirectory()) note(Kind.REMOVED_DIRECTORY, path, null, 0, false);
        if (!(file.isFile() || file.isLink()) || (changed.containsKey(FileIdentity.of(file)) && file.links() == 1))
            return;
        Path original = vacancy(path);
        if (file.isLink()) Files.copy(path, original, LinkOption.NOFOLLOW_LINKS);
        else if (file.links() > 1 || !link(original, path)) copy(original, file, source);
        note(Kind.WROTE, path, original, 0, file.modified() >= startNanos);
    }

    /** A file that is about to lose its only name needs no copy, on the same disk. */
    private static boolean link(Path original, Path file) throws IOException {
        try {
            Files.createLink(original, file);
        } catch (FileSystemException e) {
            return false;
        }
        DiskSync.force(Objects.requireNonNull(original.getParent()));
        return true;
    }

    /** A file has got one more name. */
    void linked(Path path) {
        note(Kind.LINKED, path, null, 0, false);
    }

    void renamed(Path from, Path to) throws IOException {
        Stamp moved = Stamp.find(to);
        note(Kind.RENAMED, to, from, moved == null ? 0 : moved.inode(), false);
    }

    private static Path copy(Path original, FileStatus file, Source source) throws IOException {
        try (FileChannel copy = FileChannel.open(original, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
            source.copyTo(copy);
            Files.setLastModifiedTime(original, FileTime.from(file.modified(), TimeUnit.NANOSECONDS));
            Disk.chmod(original, file.mode() & 0777);
            copy.force(true);
        } catch (IOException e) {
            Disk.deleteQuietly(original);
            throw e;
        }
        DiskSync.force(Objects.requireNonNull(original.getParent()));
        return original;
    }

    private Path vacancy(Path path) throws IOException {
        Home.makePrivate(places.replaced());
        return Disk.vacancy(places.replaced(), places.relative(path));
    }

    /** Workers change nothing more. */
    void finish() {
        journal.close();
    }

    boolean isEmpty() {
        return entries.isEmpty();
    }

    /** Undoes the changes, the latest first. Gives the paths that stay as they are, since others have changed them too. */
    SortedSet<Path> restore(Aside aside) {
        SortedSet<Path> left = new TreeSet<>();
        // These have new numbers.
        Set<Path> putBack = new HashSet<>();
        for (Done done : entries) {
            Path path = done.entry().path();
            try {
                if (!undo(done, aside, putBack, left.contains(path))) left.add(path);
            } catch (IOException e) {
                left.add(path);
            }
        }
        entries.clear();
        changed.clear();
        journal.delete();
        return left;
    }

    private static boolean undo(Done done, Aside aside, Set<Path> putBack, boolean isLeft) throws IOException {
        Entry entry = done.entry();
        Path path = entry.path();
        Path other = entry.other();
        Stamp now = Stamp.find(path);
        switch (entry.kind()) {
            case MADE_DIRECTORY -> {
                if (now != null && now.isDirectory()) Disk.removeIfEmpty(path);
            }
            case REMOVED_DIRECTORY -> {
                Files.createDirectories(path);
                putBack.add(path);
            }
            case LINKED -> {
                if (now != null) aside.put(path);
            }
            case RENAMED -> {
                if (now == null) return true;
                if (isLeft || (now.inode() != entry.inode() && !putBack.contains(path))) return false;
                Files.move(path, Objects.requireNonNull(other));
                if (putBack.remove(path)) putBack.add(other);
            }
            case WROTE -> {
                if (now != null && !done.changed().isOnlyByWorkers(now)) return false;
                if (now != null) aside.put(path);
                if (other != null)
                    Files.copy(other, path, LinkOption.NOFOLLOW_LINKS, StandardCopyOption.COPY_ATTRIBUTES);
                putBack.add(path);
            }
        }
        return true;
    }
}
