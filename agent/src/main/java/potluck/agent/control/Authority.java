package potluck.agent.control;

import java.io.IOException;
import java.util.Optional;
import java.util.function.UnaryOperator;
import potluck.core.Failure;
import potluck.mesh.identity.Identity;
import potluck.mesh.identity.Owner;
import potluck.mesh.identity.Policy;
import potluck.mesh.identity.PolicyStore;
import potluck.mesh.network.AddressBook;
import potluck.mesh.network.Contact;
import potluck.platform.state.Home;

/** This node's right to change the policy: with the owner's key if it has that, or else with its own as one of the staff. */
public final class Authority {
    private final Home home;
    private final Identity identity;
    private final PolicyStore policy;
    private final AddressBook book;

    public Authority(Home home, Identity identity, PolicyStore policy, AddressBook book) {
        this.home = home;
        this.identity = identity;
        this.policy = policy;
        this.book = book;
    }

    Optional<Owner> ownersKey() {
        return Owner.load(home);
    }

    String ownersNode() {
        return Optional.ofNullable(policy.current().owner())
                .flatMap(book::find)
                .map(Contact::name)
                .orElse("the node that created the pool");
    }

    /** Fails unless this node has the owner's key. */
    Owner requireOwner(String action) {
        return ownersKey()
                .orElseThrow(() -> Failure.cannot(
                                "only the pool's owner can " + action,
                                "this node does not have the owner's key",
                                "run the command on " + ownersNode())
                        .exception());
    }

    boolean isAssistant() {
        return policy.current().staff().containsKey(identity.credential().node().value());
    }

    void requireStaff(String action) {
        if (ownersKey().isEmpty() && !isAssistant())
            throw Failure.cannot(
                            "only the pool's owner and staff can " + action,
                            "this node does not have the owner's key, and is not on the staff",
                            "run the command on " + ownersNode())
                    .exception();
        // A change to an empty policy would be lost in the real one, and an invite may have been retired.
        if (policy.current().owner() == null)
            throw Failure.tryAgain(
                            "cannot " + action + " yet",
                            "this node has no copy of the pool's policy, and has met no member that has one",
                            "start another member, and run `potluck start --peer HOST` here if the two do not find each other")
                    .exception();
    }

    synchronized void change(String action, UnaryOperator<Policy> change) throws IOException {
        requireStaff(action);
        Policy changed = change.apply(policy.current());
        policy.publish(
                ownersKey().map(owner -> owner.sign(changed)).orElseGet(() -> identity.sign(changed)),
                home.policyFile());
    }
}
