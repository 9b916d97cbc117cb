package potluck.share.serving;

import java.nio.file.Path;
import java.util.Set;
import java.util.regex.Pattern;
import potluck.core.workspace.Names;

/** Which names that begin with a dot belong to software. */
final class SoftwareNames {
    // Libtool's and old wheels' libraries, Nix's wrapped programs, the checksums of FIPS, and Zarr's descriptions.
    private static final Pattern PART_OF_SOFTWARE =
            Pattern.compile("\\.(libs|.+-wrapped_*|lib.+\\.hmac|z(array|attrs|group|metadata))");
    private static final Set<String> HOLDS_PACKAGES =
            Set.of("site-packages", "dist-packages", "node_modules", ".julia");

    private SoftwareNames() {}

    static boolean leadsThroughStore(Path path) {
        for (Path name : path) if (Names.isStore(name.toString())) return true;
        return false;
    }

    /**
     * Whether a tree of software keeps {@code path}, which lies in it, to itself. Hidden names at any depth are the
     * user's own, unless software is known to need them or an installed package has brought them.
     */
    static boolean isKeptBack(Path tree, Path path) {
        boolean isInPackage = false;
        for (int i = 0; i < path.getNameCount(); i++) {
            String name = path.getName(i).toString();
            if (i >= tree.getNameCount()
                    && Names.isHidden(name)
                    && (isInPackage
                            ? Names.isStore(name)
                            : !PART_OF_SOFTWARE.matcher(name).matches())) return true;
            isInPackage |= HOLDS_PACKAGES.contains(name);
        }
        return false;
    }
}
