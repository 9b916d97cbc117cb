package potluck.agent.api;

import java.util.List;
import java.util.Map;
import potluck.agent.identity.Identity;
import potluck.agent.identity.Invite;
import potluck.agent.settings.SettingsFile;
import potluck.core.Failure;

/** Checks that a command can make before it starts an agent. */
public final class Enrolments {
    private Enrolments() {}

    /** Fails unless {@code text} is an invite, and this machine is in no pool or in that one. */
    public static Invite check(Home home, String text) {
        Invite invite = Invite.parse(text);
        Identity.load(home).filter(identity -> !identity.isFor(invite)).ifPresent(identity -> {
            throw alreadyIn(identity.pool()).exception();
        });
        return invite;
    }

    /** As {@link #check}, for callers that need no more than that. */
    public static void requireFitting(Home home, String text) {
        check(home, text);
    }

    public static Failure alreadyIn(String pool) {
        return Failure.cannot(
                "this machine is already in the pool " + pool,
                "a user's agent belongs to one pool at a time",
                "run `potluck leave` first, or set POTLUCK_HOME to another directory for a second pool");
    }

    /** Fails on a bad option or settings file. True if {@code options} would change the settings. */
    public static boolean wouldChange(Home home, Map<String, List<String>> options) {
        SettingsFile file = SettingsFile.read(home.settingsFile());
        file.apply(options);
        return file.isChanged();
    }
}
