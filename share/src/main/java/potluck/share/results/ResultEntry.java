package potluck.share.results;

import java.nio.file.Path;
import potluck.share.content.Content;

/** One thing that a node created or changed. */
sealed interface ResultEntry {
    String node();

    String path();

    /** Its bytes wait at {@code held} to be delivered. */
    record File(String node, String path, Content content, Path held) implements ResultEntry {}

    record Link(String node, String path, String target) implements ResultEntry {}

    record Directory(String node, String path) implements ResultEntry {}
}
