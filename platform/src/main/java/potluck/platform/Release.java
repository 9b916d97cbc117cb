package potluck.platform;

import java.util.Objects;

/** This build of potluck. */
public final class Release {
    private Release() {}

    public static String version() {
        return Objects.requireNonNullElse(Release.class.getPackage().getImplementationVersion(), "unreleased");
    }
}
