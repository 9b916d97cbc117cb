package potluck.platform.state;

import java.nio.file.Path;
import potluck.platform.host.SystemFiles;

/** The directories in a job's record that hold files of the user's. */
public final class JobDirectories {
    /** The older files that results replaced. */
    public static final String REPLACED = "replaced";

    /** Results that the user's directory could not take. */
    public static final String UNDELIVERED = "undelivered";

    private JobDirectories() {}

    /** Whether the record has the only copy of a result, which nobody but the user may delete. */
    public static boolean holdsResults(Path record) {
        if (!SystemFiles.list(record.resolve(UNDELIVERED)).isEmpty()) return true;
        // Records of the first release have them among the replaced files.
        return SystemFiles.list(record.resolve(REPLACED)).stream()
                .map(entry -> String.valueOf(entry.getFileName()))
                .anyMatch(name -> name.equals(".undelivered") || name.startsWith(".incoming-"));
    }
}
