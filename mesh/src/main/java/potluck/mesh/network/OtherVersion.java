package potluck.mesh.network;

import potluck.core.Failure;
import potluck.protocol.peer.Handshake;

/**
 * A member whose agent speaks another version of the protocol, and so cannot work with this one.
 *
 * @param node its name if that is known, and otherwise its address
 */
public record OtherVersion(String node, int version) {
    public boolean isOlder() {
        return version < Handshake.VERSION;
    }

    public String problem() {
        return node + " runs " + (isOlder() ? "an older" : "a newer") + " potluck (protocol " + version
                + ", and this node " + Handshake.VERSION + "), so the two cannot work together";
    }

    public String remedy() {
        return isOlder()
                ? "upgrade potluck on " + node + ", then run `potluck stop` and `potluck start` there"
                : "upgrade potluck on this machine, then run `potluck stop` and `potluck start`";
    }

    public Failure failure() {
        return Failure.cannot("cannot talk to the pool", problem(), remedy());
    }
}
