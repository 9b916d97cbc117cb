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
 * @param members the other nodes that the sender sees, if this greeting is for a newcomer
 */
record Greeting(
        NodeInfo node,
        long counter,
        long ageMillis,
        @Nullable SignedPolicy policy,
        List<Member> members) {
    /** {@code lendsOn} is the key of its machine if it lends slots, and otherwise empty. */
    record Member(Contact contact, long seniority, String lendsOn) {
        static Member of(NodeInfo node) {
            return new Member(
                    node.contact(),
                    node.seniority(),
                    node.slots() > 0 ? node.machine().key() : "");
        }
    }

    /** The sender and its members. */
    List<Member> everyone() {
        return Stream.concat(Stream.of(Member.of(node)), members.stream()).toList();
    }
}
