package potluck.mesh.identity;

import potluck.core.Failure;
import potluck.platform.state.Home;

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

    public static Failure alreadyIn(String pool) {
        return Failure.cannot(
                "this machine is already in the pool " + pool,
                "a user's agent belongs to one pool at a time",
                "run `potluck leave` first, or set POTLUCK_HOME to another directory for a second pool");
    }
}
