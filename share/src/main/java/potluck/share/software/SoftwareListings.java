package potluck.share.software;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import potluck.platform.lasting.LastingMap;
import potluck.protocol.files.DirectoryPage;
import potluck.protocol.files.FileReply;
import potluck.protocol.files.FileStatus;
import potluck.share.content.SafeNames;
import potluck.share.fuse.FuseFileSystem;

/** The directories of a mount that have been listed, and the numbers by which the kernel names their entries. */
final class SoftwareListings {
    private static final String LISTING = "l";

    private final Set<String> mountPaths = new HashSet<>();
    private final Map<String, String> ownLinks;
    private final LastingMap notes;
    private final List<SoftwareEntry> entries = new ArrayList<>();
    // A 32-bit program may not take a larger inode number.
    private long lastMadeUp = 1L << 32;

    /** As {@link SoftwareFileSystem} is given them. */
    SoftwareListings(Set<String> mountPaths, Map<String, String> ownLinks, LastingMap notes) {
        this.ownLinks = ownLinks;
        this.notes = notes;
        for (String path : mountPaths) {
            for (String above = path; !above.isEmpty(); above = SafeNames.parent(above)) this.mountPaths.add(above);
        }
        entries.add(new SoftwareEntry(FuseFileSystem.ROOT, null, "", madeUp("", FileStatus.DIRECTORY | 0755, "")));
        notes.all(LISTING).forEach((number, in) -> {
            lastMadeUp = in.getLong();
            number(
                    entry(Long.parseLong(number)),
                    DirectoryPage.in(new FileReply(0, in.slice())).entries());
        });
    }

    SoftwareEntry entry(long number) {
        return entries.get((int) (number - FuseFileSystem.ROOT));
    }

    int size() {
        return entries.size();
    }

    private DirectoryPage.Entry madeUp(String name, int mode, String extra) {
        return new DirectoryPage.Entry(name, FileStatus.madeUp(--lastMadeUp, mode), extra);
    }

    private static String nameOf(String path) {
        return path.substring(path.lastIndexOf('/') + 1);
    }

    /** Gives that directory its children, from what the submitter has listed. */
    List<SoftwareEntry> add(SoftwareEntry directory, List<DirectoryPage.Entry> shown) {
        String path = directory.path();
        Map<String, DirectoryPage.Entry> listed = new TreeMap<>();
        shown.forEach(each -> listed.put(each.name(), each));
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
        return number(directory, all);
    }

    private List<SoftwareEntry> number(SoftwareEntry directory, List<DirectoryPage.Entry> listed) {
        String path = directory.path();
        int first = entries.size();
        listed.forEach(
                each -> entries.add(new SoftwareEntry(FuseFileSystem.ROOT + entries.size(), directory, path, each)));
        directory.children = List.copyOf(entries.subList(first, entries.size()));
        return directory.children;
    }
}
