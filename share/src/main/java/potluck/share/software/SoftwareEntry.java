package potluck.share.software;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import potluck.protocol.files.DirectoryPage;
import potluck.protocol.files.FileStatus;
import potluck.share.content.SafeNames;

/** A file, link or directory of a job's software, as it was when its directory was first listed. */
final class SoftwareEntry {
    final long number;
    final String directory;
    final String name;
    final FileStatus status;
    /** As in {@link DirectoryPage.Entry}. */
    final String extra;

    final Map<Long, String> hashes = new HashMap<>(0);
    /** Sorted by name. Null until it is listed. */
    @Nullable
    List<SoftwareEntry> children;

    SoftwareEntry(long number, String directory, DirectoryPage.Entry listed) {
        this.number = number;
        this.directory = directory;
        name = listed.name();
        status = listed.status();
        extra = listed.extra();
    }

    String path() {
        return SafeNames.child(directory, name);
    }
}
