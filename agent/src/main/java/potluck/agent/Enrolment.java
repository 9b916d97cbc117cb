package potluck.agent;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.mesh.identity.Enrolments;
import potluck.mesh.identity.Identity;
import potluck.mesh.identity.Invite;
import potluck.mesh.identity.Owner;
import potluck.platform.settings.Labels;
import potluck.platform.settings.PeerAddress;
import potluck.platform.state.Home;
import potluck.platform.state.StateFile;
import potluck.protocol.local.StartRequest;

/** The keys that an agent starts with. New ones reach the disk only once the start has worked. */
record Enrolment(Identity identity, @Nullable Owner newOwner, List<PeerAddress> addresses, boolean isNew) {
    static Enrolment of(Home home, StartRequest request) {
        Optional<Identity> existing = Identity.load(home);
        if (request.poolName() != null) {
            existing.ifPresent(identity -> {
                throw Enrolments.alreadyIn(identity.pool()).exception();
            });
            if (!Labels.isValid(request.poolName())) {
                throw Failure.usage(
                                "cannot create that pool",
                                "'" + request.poolName() + "' " + Labels.RULE,
                                "choose another name")
                        .exception();
            }
            if (Files.exists(home.ownerFile())) {
                throw Failure.cannot(
                                "cannot create a pool here",
                                home.ownerFile() + " holds the key of another pool's owner",
                                "move it away, or run `potluck leave --force`")
                        .exception();
            }
            Owner owner = Owner.create(request.poolName());
            // An invite of its own, so that retiring the class's never touches the owner's node.
            return new Enrolment(Identity.enrol(owner.withNewInvite().invite(List.of())), owner, List.of(), true);
        }
        if (request.invite() == null)
            return new Enrolment(existing.orElseThrow(() -> home.whyNoAgent().exception()), null, List.of(), false);
        Invite invite = Enrolments.check(home, request.invite());
        return new Enrolment(
                existing.orElseGet(() -> Identity.enrol(invite)), null, invite.addresses(), existing.isEmpty());
    }

    /** Whether the start must fail if no member answers. */
    boolean isJoining() {
        return isNew && newOwner == null;
    }

    /** The identity goes last: it is what says that this machine is in a pool. */
    void save(Home home) throws IOException {
        if (!isNew) return;
        try {
            if (newOwner != null) StateFile.write(home.ownerFile(), newOwner);
            StateFile.write(home.identityFile(), identity);
        } catch (IOException e) {
            if (newOwner != null) Files.deleteIfExists(home.ownerFile());
            throw e;
        }
    }
}
