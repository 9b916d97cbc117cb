package potluck.share.software;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import potluck.core.RawText;
import potluck.platform.Causes;
import potluck.platform.lasting.LastingMap;
import potluck.protocol.files.DirectoryPage;
import potluck.protocol.files.Errno;
import potluck.protocol.files.FileCall;
import potluck.protocol.files.FileOperation;
import potluck.protocol.files.FileReply;
import potluck.protocol.files.FileService;
import potluck.protocol.files.FileStatus;
import potluck.share.content.Content;
import potluck.share.content.SafeNames;
import potluck.share.fuse.FuseAnswer;
import potluck.share.fuse.FuseFileSystem;
import potluck.share.pieces.PieceCache;
import potluck.share.pieces.PieceServer;
import potluck.share.software.SoftwareReader.Unavailable;

/** What the submitter shows of its machine, from the root down. Each directory is listed once, so it never changes. */
public final class SoftwareFileSystem implements FuseFileSystem, PieceServer.Software {
    /** In the directories that a job looks into. */
    public static final int MAX_ENTRIES = 500_000;

    private static final int MOST_IN_AN_ANSWER = 1024;
    private static final String LISTING = "l";

    private interface Work {
        void run() throws IOException, Unavailable;
    }

    // Those of the job that has the mount now.
    private SoftwareReader reader;
    private Consumer<String> onTrouble;
    private final Set<String> mountPaths = new HashSet<>();
    private final Map<String, String> ownLinks;
    private final LastingMap notes;
    private final List<SoftwareEntry> entries = new ArrayList<>();
    // A 32-bit program may not take a larger inode number.
    private long lastMadeUp = 1L << 32;

    /**
     * Paths are relative to the root.
     *
     * @param mountPaths what the sandbox mounts, or mounts something on. These and all above them exist and are no
     *     links, whatever the submitter says, since the sandbox would follow a link out into the volunteer's files.
     * @param ownLinks links that take the place of the submitter's files, with where they lead
     * @param notes those of the mount, with the listings that an earlier agent has had
     * @param onTrouble hears why a rank got an error that it would not have got on the submitter's machine
     */
    public SoftwareFileSystem(
            FileService submitter,
            PieceCache pieces,
            Set<String> mountPaths,
            Map<String, String> ownLinks,
            LastingMap notes,
            Consumer<String> onTrouble) {
        this.notes = notes;
        this.reader = new SoftwareReader(submitter, pieces);
        this.ownLinks = ownLinks;
        this.onTrouble = onTrouble;
        for (String path : mountPaths) {
            for (String above = path; !above.isEmpty(); above = SafeNames.parent(above)) this.mountPaths.add(above);
        }
        add("", madeUp("", FileStatus.DIRECTORY | 0755, ""));
        notes.all(LISTING).forEach((number, in) -> {
            lastMadeUp = in.getLong();
            adopt(
                    entry(Long.parseLong(number)),
                    DirectoryPage.in(new FileReply(0, in.slice())).entries());
        });
    }

    /** For a later job to which the submitter shows the very same. */
    public synchronized void passTo(FileService submitter, PieceCache pieces, Consumer<String> troubleHearer) {
        reader = new SoftwareReader(submitter, pieces);
        onTrouble = troubleHearer;
    }

    /** Tells the job that has the mount now. */
    public synchronized void trouble(String cause) {
        onTrouble.accept(cause);
    }

    private DirectoryPage.Entry madeUp(String name, int mode, String extra) {
        return new DirectoryPage.Entry(name, FileStatus.madeUp(--lastMadeUp, mode), extra);
    }

    private SoftwareEntry add(String directory, DirectoryPage.Entry listed) {
        SoftwareEntry entry = new SoftwareEntry(ROOT + entries.size(), directory, listed);
        entries.add(entry);
        return entry;
    }

    private SoftwareEntry entry(long number) {
        return entries.get((int) (number - ROOT));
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
            onTrouble.accept(Causes.of(e));
            answer.fail(Errno.EIO);
        } catch (IOException e) {
            // The request waits for the mount's next server, if there is one.
            throw new UncheckedIOException(e);
        } catch (BufferUnderflowException | IllegalArgumentException e) {
            answer.fail(Errno.EIO);
        }
    }

    private List<SoftwareEntry> childrenOf(SoftwareEntry directory) throws IOException, Unavailable {
        if (directory.children != null) return directory.children;
        String path = directory.path();
        Map<String, DirectoryPage.Entry> listed = list(path);
        ownLinks.forEach((link, target) -> {
            if (SafeNames.parent(link).equals(path))
                listed.put(nameOf(link), madeUp(nameOf(link), FileStatus.LINK | 0777, target));
        });
        for (String mountPath : mountPaths) {
            if (!SafeNames.parent(mountPath).equals(path)) continue;
            DirectoryPage.Entry there = listed.get(nameOf(mountPath));
            if (there == null || there.status().isLink())
                listed.put(nameOf(mountPath), madeUp(nameOf(mountPath), FileStatus.DIRECTORY | 0755, ""));
        }
        List<DirectoryPage.Entry> all = List.copyOf(listed.values());
        notes.put(
                LISTING + directory.number,
                LastingMap.numbers(lastMadeUp),
                new DirectoryPage(all, false, 0).toReply().data());
        return adopt(directory, all);
    }

    private List<SoftwareEntry> adopt(SoftwareEntry directory, List<DirectoryPage.Entry> listed) {
        String path = directory.path();
        List<SoftwareEntry> children =
                listed.stream().map(each -> add(path, each)).toList();
        directory.children = children;
        return children;
    }

    private static String nameOf(String path) {
        return path.substring(path.lastIndexOf('/') + 1);
    }

    private Map<String, DirectoryPage.Entry> list(String path) throws IOException, Unavailable {
        Map<String, DirectoryPage.Entry> listed = new TreeMap<>();
        for (DirectoryPage page = new DirectoryPage(List.of(), true, 0); page.more(); ) {
            FileReply reply = reader.submitter()
                    .call(FileCall.of(new FileOperation.ListPage(page.listing()), FileCall.Target.ofPath(path, 0)));
            if (reply.errno() == Errno.ENOENT) break;
            if (reply.failed()) throw new Unavailable("/" + path + " cannot be listed on the submitter");
            page = DirectoryPage.in(reply);
            page.entries().forEach(each -> listed.put(each.name(), each));
            if (entries.size() + listed.size() > MAX_ENTRIES)
                throw new Unavailable("the directories of software that it has looked into hold more than "
                        + MAX_ENTRIES + " files; name data of that size with --input, not as software");
        }
        return listed;
    }

    private @Nullable SoftwareEntry find(SoftwareEntry directory, String name) throws IOException, Unavailable {
        List<SoftwareEntry> children = childrenOf(directory);
        int index = Collections.binarySearch(
                children,
                new SoftwareEntry(0, "", new DirectoryPage.Entry(name, directory.status, "")),
                Comparator.comparing(each -> each.name));
        return index < 0 ? null : children.get(index);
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
            List<SoftwareEntry> children = childrenOf(directory);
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
