package potluck.mesh.network;

import java.util.Locale;
import org.jspecify.annotations.Nullable;
import potluck.core.NodeId;

/**
 * The way that a circuit's link takes.
 *
 * @param via the relay, if there is one
 * @param translated whether a router changes the address of either end
 */
public record Route(Kind kind, @Nullable NodeId via, boolean translated) {
    static final Route DIRECT = new Route(Kind.DIRECT, null, false);
    static final Route PUNCHED = new Route(Kind.PUNCHED, null, false);

    /** The best comes first. */
    public enum Kind {
        /** One of the two dialled the other's port. */
        DIRECT,
        /** Both dialled at once, which opened both their routers. */
        PUNCHED,
        RELAYED;

        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    static Route through(NodeId relay) {
        return new Route(Kind.RELAYED, relay, false);
    }

    public boolean isRelayed() {
        return kind == Kind.RELAYED;
    }

    /** As between two machines of one LAN. */
    public boolean isPlain() {
        return kind == Kind.DIRECT && !translated;
    }
}
