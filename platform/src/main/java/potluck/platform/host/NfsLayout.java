package potluck.platform.host;

import java.nio.file.Path;

/** The paths that {@code share setup} and the agents agree on. They are the same on every node. */
public final class NfsLayout {
    /** What this node exports. */
    public static final Path EXPORT_DIR = Path.of("/srv/potluck");

    /** A peer's export appears beneath this, under the peer's address. */
    public static final Path AUTOMOUNT_ROOT = Path.of("/mnt/potluck");

    private NfsLayout() {}
}
