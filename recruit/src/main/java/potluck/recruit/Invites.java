package potluck.recruit;

import java.io.IOException;
import java.util.List;
import potluck.core.NodeId;

/** The owner's power to let recruits in. */
public interface Invites {
    /** {@code text} is the secret, and {@code id} what the nodes that it lets in show of it. */
    record Issued(String id, String text) {}

    /** Fails on any node but the owner's. */
    void requireOwner();

    /** A new invite, apart from the one that people get. Fails on any node but the owner's. */
    Issued issueForRecruits();

    /** From now on, of all that the invite has let in or would, only {@code staying} are members. */
    void retire(String id, List<NodeId> staying) throws IOException;
}
