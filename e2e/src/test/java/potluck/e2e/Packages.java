package potluck.e2e;

import java.util.List;

/** What {@code scripts/package} builds, as patterns for a test host's shell. It is run on first use. */
final class Packages {
    private static boolean built;

    private Packages() {}

    static String plain() {
        return named("potluck-*[0-9].[0-9].tar.gz");
    }

    static String complete() {
        return named("potluck-*-linux-*.tar.gz");
    }

    static String deb() {
        return named("potluck_*.deb");
    }

    private static synchronized String named(String pattern) {
        if (!built) inCheckout("scripts/package --no-build \"$1/packages\"");
        built = true;
        return "/srv/lab/packages/" + pattern;
    }

    /** Runs a script outside the test hosts. Its first argument is the kit, which they see at /srv/lab. */
    static void inCheckout(String script) {
        new Running(script, List.of("bash", "-ec", "cd \"$0\"; " + script, Lab.CHECKOUT.toString(), Lab.KIT))
                .finish()
                .succeeded();
    }
}
