package potluck.share.software;

import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import potluck.protocol.files.DirectoryPage;
import potluck.protocol.files.FileStatus;
import potluck.share.content.SafeNames;

/** A file, link or directory of a job's software, as it was when its directory was first listed. */
final class SoftwareEntry {
    final long number;
    final @Nullable SoftwareEntry parent;
    final String directory;
    final String name;
    final FileStatus status;
    /** As in {@link DirectoryPage.Entry}. */
    final String extra;

    final Map<Integer, String> hashes = new HashMap<>(0);
    /** Sorted by name. Null until it is listed. */
    @Nullable
    List<SoftwareEntry> children;

    /** Whether it was wanted before any rank asked for it. */
    boolean isGuessed;

    SoftwareEntry(long number, @Nullable SoftwareEntry parent, String directory, DirectoryPage.Entry listed) {
        this.parent = parent;
        this.number = number;
        this.directory = directory;
        name = listed.name();
        status = listed.status();
        extra = listed.extra();
    }

    String path() {
        return SafeNames.child(directory, name);
    }

    /** Null also if it has not been listed. */
    @Nullable
    SoftwareEntry child(String wanted) {
        List<SoftwareEntry> all = Objects.requireNonNullElse(children, List.of());
        int index = Collections.binarySearch(
                all,
                new SoftwareEntry(0, null, "", new DirectoryPage.Entry(wanted, status, "")),
                Comparator.comparing(each -> each.name));
        return index < 0 ? null : all.get(index);
    }
}
