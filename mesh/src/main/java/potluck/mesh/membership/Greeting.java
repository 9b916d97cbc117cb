package potluck.mesh.membership;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.mesh.identity.SignedPolicy;
import potluck.mesh.network.Contact;

/**
 * What two nodes tell each other when they meet.
 *
 * @param counter the sender's logical clock
 * @param ageMillis how long its agent has run
 * @param coordinator that of the sender's view, if it knows one
 * @param size how many nodes the sender sees
 * @param others those of them that the receiver may not know as they are now
 */
record Greeting(
        NodeInfo node,
        long counter,
        long ageMillis,
        @Nullable SignedPolicy policy,
        @Nullable Contact coordinator,
        int size,
        List<NodeInfo> others) {
    List<NodeInfo> everyone() {
        return Stream.concat(Stream.of(node), others.stream()).toList();
    }
}
