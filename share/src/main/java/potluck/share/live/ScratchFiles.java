package potluck.share.live;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import potluck.core.workspace.Places;
import potluck.platform.RawPaths;
import potluck.platform.lasting.LastingMap;
import potluck.protocol.files.DirectoryPage;
import potluck.protocol.files.Errno;
import potluck.protocol.files.FileCall;
import potluck.protocol.files.FileOperation;
import potluck.protocol.files.FileReply;
import potluck.protocol.files.FileService;
import potluck.share.content.SafeNames;

/**
 * The paths of a mount that are this node's own. The submitter says which those are, and their calls are then answered
 * from a directory here. Paths are relative to the root. Only the holder of the mount's monitor calls it.
 */
public final class ScratchFiles {
    /** The directory for paths that lie in none of the places. */
    public static final String ELSEWHERE = "elsewhere";

    private static final long FIRST_HANDLE = 1L << 40;
    private static final String MADE = "m";

    /** Starts the server of the directory. It never follows a link. */
    public interface Server {
        FileService start() throws IOException;
    }

    private final Path directory;
    private final Map<String, String> places;
    private final Set<String> made;
    private final Predicate<String> isFixed;
    private final Server server;
    private final LastingMap notes;
    private @Nullable FileService disk;

    /**
     * @param places the names of the directory's own directories, by the paths that they stand for
     * @param made the other paths that this node's ranks have made their own, in any mount of the job
     * @param isFixed says which paths are never this node's
     * @param notes those of the mount
     */
    public ScratchFiles(
            Path directory,
            Map<String, String> places,
            Set<String> made,
            Predicate<String> isFixed,
            Server server,
            LastingMap notes) {
        this.notes = notes;
        made.addAll(notes.all(MADE).keySet());
        this.directory = directory;
        this.places = places;
        this.made = made;
        this.isFixed = isFixed;
        this.server = server;
    }

    private static String pathOf(String directory, String name) {
        return name.isEmpty() ? directory : SafeNames.child(directory, name);
    }

    /** Whether the call's target is known to be here, so that the submitter need not be asked. */
    boolean has(FileCall call) {
        long handle = call.target().handle();
        return handle >= 0 ? has(handle) : has(pathOf(call.target().path(), call.name()));
    }

    static boolean has(long handle) {
        return handle >= FIRST_HANDLE;
    }

    /** As {@link FileOperation.KeepOnly}, among this node's own handles. */
    void keepOnly(List<Long> handles, List<Long> serials) {
        long[] own = handles.stream()
                .filter(ScratchFiles::has)
                .mapToLong(handle -> handle - FIRST_HANDLE)
                .toArray();
        onDisk(FileCall.of(new FileOperation.KeepOnly(own.length), FileCall.Target.ofPath("", 0))
                .with(LastingMap.numbers(
                        LongStream.concat(LongStream.of(own), serials.stream().mapToLong(serial -> serial))
                                .toArray())));
    }

    /** The same for the new name that a rename or a link gives. */
    boolean hasOther(FileCall call) {
        return has(pathOf(call.otherPath(), call.otherName()));
    }

    private boolean has(String path) {
        for (String above = path; !made.isEmpty() && !above.isEmpty(); above = SafeNames.parent(above)) {
            if (made.contains(above)) return true;
        }
        return placeOf(path)
                .filter(place -> !place.equals(path))
                .map(place -> Places.entryTowards(place, path))
                .filter(entry -> !isFixed.test(entry)
                        && Files.exists(RawPaths.resolve(directory, here(entry)), LinkOption.NOFOLLOW_LINKS))
                .isPresent();
    }

    private Optional<String> placeOf(String path) {
        return places.keySet().stream()
                .filter(place -> Places.isAtOrBeneath(path, place))
                .max(Comparator.naturalOrder());
    }

    private String here(String path) {
        return placeOf(path)
                .map(place -> places.get(place) + path.substring(place.length()))
                .orElse(pathOf(ELSEWHERE, path));
    }

    /** The submitter has said that this entry is to be the node's own. */
    void adopt(String parent, String name) {
        if (placeOf(pathOf(parent, name)).isPresent() || name.isEmpty()) return;
        made.add(pathOf(parent, name));
        notes.put(MADE + pathOf(parent, name));
        String at = "";
        for (String part : here(parent).split("/", -1)) {
            onDisk(FileCall.of(new FileOperation.MakeDirectory(0700), FileCall.Target.ofPath(at, 0))
                    .named(part));
            at = SafeNames.child(at, part);
        }
    }

    FileReply call(FileCall call) {
        FileOperation operation = call.operation();
        if (operation instanceof FileOperation.Lease) return FileReply.failure(Errno.ENOLCK);
        long handle = call.target().handle();
        FileCall own = call.at(
                        handle >= 0
                                ? FileCall.Target.ofHandle(handle - FIRST_HANDLE)
                                : FileCall.Target.ofPath(here(call.target().path()), 0),
                        call.name())
                .to(here(call.otherPath()), call.otherName());
        if (operation instanceof FileOperation.Rename rename) own = own.as(new FileOperation.Rename(rename.flags(), 0));
        if (operation instanceof FileOperation.MakeHardLink) own = own.as(new FileOperation.MakeHardLink(0));
        if (operation instanceof FileOperation.ListPage page)
            own = own.as(new FileOperation.ListPage(page.listing() % FIRST_HANDLE));
        FileReply reply = onDisk(own);
        if (reply.failed()
                && operation instanceof FileOperation.Open
                && !call.name().isEmpty()) return onDisk(own.as(new FileOperation.Look()));
        if (reply.failed()) return reply;
        if (operation instanceof FileOperation.ListPage) {
            DirectoryPage page = DirectoryPage.in(reply);
            return new DirectoryPage(page.entries(), page.more(), page.listing() + FIRST_HANDLE).toReply();
        }
        return operation.opens() ? new FileReply(reply.result() + FIRST_HANDLE, reply.data()) : reply;
    }

    private FileReply onDisk(FileCall call) {
        try {
            if (disk == null) disk = server.start();
            // Whoever gets it may make the next call before reading it.
            return disk.call(call).copy();
        } catch (IOException e) {
            return FileReply.failure(Errno.EIO);
        }
    }
}
