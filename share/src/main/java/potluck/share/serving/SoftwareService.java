package potluck.share.serving;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import potluck.platform.RawPaths;
import potluck.protocol.files.DirectoryPage;
import potluck.protocol.files.Errno;
import potluck.protocol.files.FileCall;
import potluck.protocol.files.FileOperation;
import potluck.protocol.files.FileReply;
import potluck.protocol.files.FileService;
import potluck.protocol.files.FileStatus;
import potluck.share.content.Content;
import potluck.share.content.SafeNames;

/** Shows one worker a job's software, read-only. Paths begin at this machine's root. */
public final class SoftwareService implements FileService {
    private static final Path ROOT = Path.of("/");
    private static final int PAGES_AT_ONCE = 8;

    private final FileService disk;
    private final SoftwareTrees trees;
    private final PieceHashes hashes;
    private final ShownFiles seen;
    // The directories that this worker has been shown, and whether every user may list them and all above them.
    private final Map<String, Directory> shown = new HashMap<>(Map.of("", new Directory(0, true)));

    private record Directory(long id, boolean isPublic) {}

    /** {@code disk} serves the machine's root. */
    public SoftwareService(FileService disk, SoftwareTrees trees, PieceHashes hashes, ShownFiles seen) {
        this.seen = seen;
        this.disk = disk;
        this.trees = trees;
        this.hashes = hashes;
    }

    @Override
    public FileReply call(FileCall call) throws IOException {
        String path = call.target().path();
        Directory directory = find(path);
        if (directory == null) return FileReply.failure(Errno.ENOENT);
        if (call.operation() instanceof FileOperation.ListPage page) return list(path, directory, page.listing());
        if (call.operation() instanceof FileOperation.Hash wanted)
            return hash(SafeNames.child(path, call.name()), wanted);
        return FileReply.failure(Errno.EROFS);
    }

    private @Nullable Directory find(String path) throws IOException {
        Directory known = shown.get(path);
        if (known != null || !SafeNames.isInside(path)) return known;
        String above = SafeNames.parent(path);
        Directory parent = find(above);
        if (parent == null) return null;
        FileStatus status = look(above, parent, path.substring(path.lastIndexOf('/') + 1));
        if (status == null || !status.isDirectory()) return null;
        Directory found = new Directory(status.id(), parent.isPublic() && SoftwareTrees.isPublic(status));
        shown.put(path, found);
        return found;
    }

    /** Null unless it is shown. */
    private @Nullable FileStatus look(String path, Directory directory, String name) throws IOException {
        FileReply found = disk.call(FileCall.of(new FileOperation.Look(), FileCall.Target.ofPath(path, directory.id()))
                .named(name));
        return found.failed() || !shows(path, directory, name, found.status()) ? null : found.status();
    }

    private boolean shows(String path, Directory directory, String name, FileStatus status) {
        return trees.shows(RawPaths.resolve(ROOT, SafeNames.child(path, name)), status, directory.isPublic());
    }

    private FileReply list(String path, Directory directory, long listing) throws IOException {
        Path here = RawPaths.resolve(ROOT, path);
        FileCall.Target target = FileCall.Target.ofPath(path, directory.id());
        if (listing == 0 && (trees.ownShows(here) || trees.isInSystem(here))) {
            FileReply found = disk.call(FileCall.of(new FileOperation.Look(), target));
            if (!found.failed()) seen.watch(here, found.status());
        }
        FileReply reply = disk.call(FileCall.of(new FileOperation.ListPage(listing), target));
        if (reply.errno() == Errno.EACCES) return wayThrough(path, directory);
        if (reply.failed()) return reply;
        DirectoryPage page = DirectoryPage.in(reply);
        List<DirectoryPage.Entry> entries = new ArrayList<>(page.entries());
        // A worker needs all of a directory, and each page would cost it a round trip.
        for (int pages = 1; page.more() && pages < PAGES_AT_ONCE; pages++) {
            reply = disk.call(FileCall.of(new FileOperation.ListPage(page.listing()), target));
            if (reply.failed()) return reply;
            page = DirectoryPage.in(reply);
            entries.addAll(page.entries());
        }
        return page.with(entries.stream()
                        .filter(entry -> shows(path, directory, entry.name(), entry.status()))
                        .map(entry -> told(here, entry)))
                .toReply();
    }

    /** With the hash of its first piece, a worker may read a file from its cache and never ask for it. */
    private DirectoryPage.Entry told(Path directory, DirectoryPage.Entry entry) {
        Path path = RawPaths.resolve(directory, entry.name());
        if (!entry.status().isFile()) return entry;
        String hash = hashes.get(entry.status(), 0);
        if (!hash.isEmpty() || !ShownFiles.isPackaged(path) || trees.ownShows(path)) seen.watch(path, entry.status());
        return new DirectoryPage.Entry(entry.name(), entry.status(), hash);
    }

    /** On some machines a user may pass through /home, but not list it. */
    private FileReply wayThrough(String path, Directory directory) throws IOException {
        Path here = RawPaths.resolve(ROOT, path);
        Map<String, DirectoryPage.Entry> entries = new TreeMap<>();
        for (Path tree : trees.own()) {
            if (!tree.startsWith(here) || tree.equals(here)) continue;
            String name = RawPaths.text(tree.getName(here.getNameCount()));
            FileStatus status = look(path, directory, name);
            if (status != null) entries.put(name, told(here, new DirectoryPage.Entry(name, status, "")));
        }
        return new DirectoryPage(List.copyOf(entries.values()), false, 0).toReply();
    }

    private FileReply hash(String path, FileOperation.Hash wanted) throws IOException {
        FileStatus file = fileAt(path);
        if (file == null || file.size() != wanted.size() || file.modified() != wanted.modified())
            return FileReply.failure(Errno.ESTALE);
        long index = wanted.piece();
        if (index < 0 || index > (file.size() - 1) / Content.PIECE_BYTES) return FileReply.failure(Errno.EINVAL);
        String hash = hashes.get(file, index);
        if (hash.isEmpty()) {
            FileReply piece = read(path, file, index);
            if (piece.failed()) return piece;
            hash = Content.of(piece.data().array()).hashesInHex();
            hashes.put(file, index, hash);
        }
        return new FileReply(0, ByteBuffer.wrap(hash.getBytes(US_ASCII)));
    }

    /** Gives null unless that file is shown and can be read. */
    @Nullable
    ByteBuffer piece(String path, int index) throws IOException {
        FileStatus file = fileAt(path);
        FileReply piece = file == null ? null : read(path, file, index);
        return piece == null || piece.failed() ? null : piece.data();
    }

    /** Gives null unless a regular file is shown there, and is the one that workers were told of. */
    private @Nullable FileStatus fileAt(String path) throws IOException {
        if (!SafeNames.isInside(path)) return null;
        String above = SafeNames.parent(path);
        Directory parent = find(above);
        FileStatus file = parent == null ? null : look(above, parent, path.substring(path.lastIndexOf('/') + 1));
        Path whole = RawPaths.resolve(ROOT, path);
        if (file == null || !file.isFile() || seen.isDisguised(whole, file)) return null;
        seen.watch(whole, file);
        return file;
    }

    private FileReply read(String path, FileStatus file, long index) throws IOException {
        FileReply opened = disk.call(FileCall.of(new FileOperation.Open(0), FileCall.Target.ofPath(path, file.id())));
        if (opened.failed()) return opened;
        FileCall.Target handle = FileCall.Target.ofHandle(opened.result());
        FileReply piece = disk.call(
                        FileCall.of(new FileOperation.Read(index * Content.PIECE_BYTES, Content.PIECE_BYTES), handle))
                .copy();
        var unused = disk.call(FileCall.of(new FileOperation.Close(), handle));
        return piece;
    }
}
