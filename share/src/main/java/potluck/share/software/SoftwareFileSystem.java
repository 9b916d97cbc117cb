package potluck.share.software;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import potluck.core.RawText;
import potluck.platform.Causes;
import potluck.platform.lasting.LastingMap;
import potluck.platform.time.Clock;
import potluck.protocol.files.DirectoryPage;
import potluck.protocol.files.Errno;
import potluck.share.content.Content;
import potluck.share.fuse.FuseAnswer;
import potluck.share.fuse.FuseFileSystem;
import potluck.share.pieces.PieceServer;

/** What the submitter shows of its machine, from the root down. Each directory is listed once, so it never changes. */
public final class SoftwareFileSystem implements FuseFileSystem, PieceServer.Software {
    /** In the directories that a job looks into. */
    public static final int MAX_ENTRIES = 500_000;

    private static final int MOST_IN_AN_ANSWER = 1024;

    private interface Work {
        void run() throws IOException, Unavailable;
    }

    private final SoftwareListings listings;
    private final SoftwareReader reader;

    /**
     * Paths are relative to the root.
     *
     * @param mountPaths what the sandbox mounts, or mounts something on. These and all above them exist and are no
     *     links, whatever the submitter says, since the sandbox would follow a link out into the volunteer's files.
     * @param ownLinks links that take the place of the submitter's files, with where they lead
     * @param notes those of the mount, with the listings that an earlier agent has had
     */
    public SoftwareFileSystem(
            SoftwareSources sources,
            Clock clock,
            Set<String> mountPaths,
            Map<String, String> ownLinks,
            LastingMap notes) {
        listings = new SoftwareListings(mountPaths, ownLinks, notes);
        reader = new SoftwareReader(listings, sources, clock);
    }

    /** For a later job to which the submitter shows the very same. */
    public synchronized void passTo(SoftwareSources sources) {
        reader.passTo(sources);
    }

    private SoftwareEntry entry(long number) {
        return listings.entry(number);
    }

    @Override
    public boolean neverChanges() {
        return true;
    }

    @Override
    public synchronized void inTurn(Runnable request) {
        request.run();
    }

    private void attempt(FuseAnswer answer, Work work) {
        try {
            work.run();
        } catch (Unavailable e) {
            reader.sources().onTrouble().accept(Causes.of(e));
            answer.fail(Errno.EIO);
        } catch (IOException e) {
            // The request waits for the mount's next server, if there is one.
            throw new UncheckedIOException(e);
        } catch (BufferUnderflowException | IllegalArgumentException e) {
            answer.fail(Errno.EIO);
        }
    }

    private @Nullable SoftwareEntry find(SoftwareEntry directory, String name) throws IOException, Unavailable {
        reader.childrenOf(directory);
        return directory.child(name);
    }

    @Override
    public void lookUp(long parent, String name, FuseAnswer answer) {
        attempt(answer, () -> {
            SoftwareEntry found = find(entry(parent), name);
            if (found == null) answer.noEntry();
            else answer.entry(found.number, found.status);
        });
    }

    @Override
    public void getStatus(long node, long file, FuseAnswer answer) {
        answer.status(entry(node).status);
    }

    @Override
    public void readLink(long node, FuseAnswer answer) {
        answer.bytes(ByteBuffer.wrap(RawText.encode(entry(node).extra)));
    }

    /** The kernel then opens files without asking. */
    @Override
    public void open(long node, int flags, FuseAnswer answer) {
        answer.fail(Errno.ENOSYS);
    }

    @Override
    public void read(long node, long file, long offset, int size, boolean toCache, FuseAnswer answer) {
        attempt(answer, () -> {
            try {
                answer.bytes(reader.read(entry(node), offset, size));
            } catch (Unavailable e) {
                // The submitter's own ranks renew these, and Python does without one that it cannot read.
                if (!entry(node).directory.endsWith("/__pycache__")) throw e;
                answer.fail(Errno.EIO);
            }
        });
    }

    @Override
    public void openDirectory(long node, FuseAnswer answer) {
        answer.openedDirectory(0);
    }

    @Override
    public void readDirectory(long node, long file, long index, int size, FuseAnswer answer) {
        attempt(answer, () -> {
            SoftwareEntry directory = entry(node);
            List<SoftwareEntry> children = reader.childrenOf(directory);
            List<DirectoryPage.Entry> some = LongStream.range(
                            index, Math.min(children.size() + 2L, index + MOST_IN_AN_ANSWER))
                    .mapToObj(i -> i < 2
                            ? new DirectoryPage.Entry(".".repeat((int) i + 1), directory.status, "")
                            : new DirectoryPage.Entry(
                                    children.get((int) i - 2).name, children.get((int) i - 2).status, ""))
                    .toList();
            answer.entries(some, index, size);
        });
    }

    /** Another worker gets no more than the submitter shows this one. */
    @Override
    public synchronized @Nullable ByteBuffer piece(String path, int index) throws IOException {
        try {
            SoftwareEntry at = entry(ROOT);
            for (String name : path.split("/", -1)) {
                at = at.status.isDirectory() ? find(at, name) : null;
                if (at == null) return null;
            }
            return at.status.isFile() ? reader.read(at, (long) index * Content.PIECE_BYTES, Content.PIECE_BYTES) : null;
        } catch (Unavailable e) {
            return null;
        }
    }
}
