package potluck.mesh.network;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import potluck.core.NodeId;
import potluck.platform.time.Clock;

/** The members that have lately been found to speak another version of the protocol. */
final class OtherVersions {
    private static final int MAX_REMEMBERED = 256;
    private static final Duration REMEMBERED_FOR = Duration.ofMinutes(2);

    private record Sighting(String address, int version, long atMillis) {}

    private final AddressBook book;
    private final Clock clock;

    // Least recently seen first.
    private final Map<NodeId, Sighting> sightings = new LinkedHashMap<>();

    OtherVersions(AddressBook book, Clock clock) {
        this.book = book;
        this.clock = clock;
    }

    synchronized OtherVersion met(Link link, int version) {
        NodeId node = link.peer().node();
        Sighting sighting = new Sighting(link.remoteAddress(), version, clock.millis());
        sightings.remove(node);
        sightings.put(node, sighting);
        if (sightings.size() > MAX_REMEMBERED)
            forget(sightings.keySet().iterator().next());
        return describe(node, sighting);
    }

    synchronized void forget(NodeId node) {
        sightings.remove(node);
    }

    synchronized List<OtherVersion> all() {
        sightings.values().removeIf(each -> clock.millis() - each.atMillis() > REMEMBERED_FOR.toMillis());
        return sightings.entrySet().stream()
                .map(each -> describe(each.getKey(), each.getValue()))
                .toList();
    }

    private OtherVersion describe(NodeId node, Sighting sighting) {
        return new OtherVersion(
                book.find(node).map(Contact::name).orElse("the node at " + sighting.address()), sighting.version());
    }
}
