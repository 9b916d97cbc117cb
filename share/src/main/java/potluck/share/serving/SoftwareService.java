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
import potluck.share.software.SoftwareFileSystem;

/** Shows workers a job's software, read-only. Paths begin at this machine's root. */
public final class SoftwareService implements FileService {
    private static final Path ROOT = Path.of("/");
    // A worker needs all of a directory, and each page costs it a round trip.
    private static final int DISK_PAGES_IN_PAGE = 8;
    private static final int MOST_KEPT_BYTES = 16 << 20;

    private final FileService disk;
    private final SoftwareTrees trees;
    private final PieceHashes hashes;
    private final ShownFiles seen;
    // The directories that have been shown, and whether every user may list them and all above them.
    private final Map<String, Directory> shown = new HashMap<>(Map.of("", new Directory(0, true)));

    // The pages of each directory that has been listed.
    private final Map<String, List<FileReply>> listings = new HashMap<>();
    private long keptBytes;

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
        Path whole = RawPaths.resolve(ROOT, SafeNames.child(path, name));
        return found.failed() || !trees.shows(whole, found.status(), directory.isPublic()) ? null : found.status();
    }

    private FileReply list(String path, Directory directory, long page) throws IOException {
        List<FileReply> pages = listings.get(path);
        if (pages == null) {
            pages = pagesOf(path, directory);
            if (pages.get(0).failed()) return pages.get(0);
            keep(path, pages);
        }
        return page >= 0 && page < pages.size() ? pages.get((int) page) : FileReply.failure(Errno.EINVAL);
    }

    private void keep(String path, List<FileReply> pages) {
        keptBytes += pages.get(0).data().capacity();
        if (keptBytes > MOST_KEPT_BYTES) {
            // Some worker may be between two pages of the others.
            listings.values().removeIf(each -> each.size() == 1);
            keptBytes = 0;
        }
        listings.put(path, pages);
    }

    private List<FileReply> pagesOf(String path, Directory directory) throws IOException {
        Path here = RawPaths.resolve(ROOT, path);
        FileCall.Target target = FileCall.Target.ofPath(path, directory.id());
        if (trees.ownShows(here) || trees.isInSystem(here)) {
            FileReply found = disk.call(FileCall.of(new FileOperation.Look(), target));
            if (!found.failed()) seen.watch(here, found.status());
        }
        List<FileReply> pages = new ArrayList<>();
        List<DirectoryPage.Entry> entries = new ArrayList<>();
        int count = 0;
        for (long listing = 0, read = 1; ; read++) {
            FileReply reply = disk.call(FileCall.of(new FileOperation.ListPage(listing), target));
            if (reply.failed())
                return List.of(reply.errno() == Errno.EACCES ? wayThrough(path, directory) : reply.copy());
            DirectoryPage page = DirectoryPage.in(reply);
            for (DirectoryPage.Entry entry : page.entries()) {
                Path whole = RawPaths.resolve(here, entry.name());
                if (!trees.shows(whole, entry.status(), directory.isPublic())) continue;
                entries.add(told(whole, entry));
                count++;
            }
            listing = page.listing();
            // A worker gives up before the end of these.
            boolean isLast = !page.more() || count > SoftwareFileSystem.MAX_ENTRIES;
            if (!isLast && read % DISK_PAGES_IN_PAGE != 0) continue;
            pages.add(new DirectoryPage(entries, page.more(), pages.size() + 1L).toReply());
            entries.clear();
            if (isLast) return pages;
        }
    }

    /** With the hash of its first piece, a worker may read a file from its cache and never ask for it. */
    private DirectoryPage.Entry told(Path path, DirectoryPage.Entry entry) {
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
            if (status != null)
                entries.put(name, told(RawPaths.resolve(here, name), new DirectoryPage.Entry(name, status, "")));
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
        if (opened.failed()) return opened.copy();
        FileCall.Target handle = FileCall.Target.ofHandle(opened.result());
        FileReply piece = disk.call(
                        FileCall.of(new FileOperation.Read(index * Content.PIECE_BYTES, Content.PIECE_BYTES), handle))
                .copy();
        var unused = disk.call(FileCall.of(new FileOperation.Close(), handle));
        return piece;
    }
}
