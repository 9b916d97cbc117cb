package potluck.share.results;

import java.nio.file.Path;

/** A file, link or empty directory that a node created or changed. It waits at {@code held} to be delivered. */
record ResultEntry(String node, String path, Kind kind, Path held) {
    enum Kind {
        FILE,
        LINK,
        DIRECTORY
    }
}
