package potluck.mesh.identity;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.platform.Digests;
import potluck.platform.state.StateFile;

/** The policy that follows from all the versions that this node has seen. It keeps only those that add something to the owner's newest. */
public final class PolicyStore {
    // So that an assistant cannot use up the serials, and so keep the owner from undoing a change.
    private static final long MOST_AHEAD_OF_OWNER = 1_000_000;

    private record Version(SignedPolicy signed, Policy policy) {
        boolean isOwners() {
            return signed.signer() == null;
        }

        boolean isRightfulUnder(Policy owners, long ownersSerial) {
            String signer = signed.signer();
            return signer == null
                    || (owners.staff().containsKey(Digests.shortHex(Identity.HEX.parseHex(signer)))
                            && policy.serial() <= ownersSerial + MOST_AHEAD_OF_OWNER
                            && policy.changedAt().values().stream().allMatch(serial -> serial <= policy.serial()));
        }
    }

    // Every node merges in this order, and so comes to the same policy.
    private static final Comparator<Version> ORDER = Comparator.comparing(Version::isOwners)
            .thenComparingLong(version -> version.policy().serial())
            .thenComparing(version -> version.signed().signature())
            .reversed();

    private final Identity identity;
    private final List<Consumer<Policy>> listeners = new CopyOnWriteArrayList<>();
    private List<Version> versions = List.of();
    private volatile Policy policy = Policy.NONE;
    private volatile @Nullable SignedPolicy signed;

    public PolicyStore(Identity identity) {
        this.identity = identity;
    }

    public Policy current() {
        return policy;
    }

    public @Nullable SignedPolicy signed() {
        return signed;
    }

    public void onChange(Consumer<Policy> listener) {
        listeners.add(listener);
    }

    /** Adopts what is new in {@code offered}, as far as the owner or the staff have signed it. */
    public void offer(@Nullable SignedPolicy offered) {
        if (offered == null || offered.equals(signed) || !adopt(offered)) return;
        listeners.forEach(listener -> listener.accept(policy));
    }

    /** As {@link #offer}, for a change that is made here. It is in {@code file} before any other node can hear of it. */
    public void publish(SignedPolicy changed, Path file) throws IOException {
        synchronized (this) {
            SignedPolicy next = bundle(needed(changed));
            if (next != null) StateFile.write(file, next);
            if (!adopt(changed)) return;
        }
        listeners.forEach(listener -> listener.accept(policy));
    }

    private synchronized boolean adopt(SignedPolicy offered) {
        List<Version> needed = needed(offered);
        if (needed.equals(versions)) return false;
        Policy merged = needed.get(0).policy();
        for (Version version : needed) merged = merged.merged(version.policy(), version.isOwners());
        versions = needed;
        policy = merged;
        signed = bundle(needed);
        return true;
    }

    private List<Version> needed(SignedPolicy offered) {
        Stream<Version> unknown = offered.versions()
                .filter(each -> versions.stream().map(Version::signed).noneMatch(each::equals))
                .flatMap(each -> each.open(identity).map(opened -> new Version(each, opened)).stream());
        List<Version> all =
                Stream.concat(versions.stream(), unknown).sorted(ORDER).toList();
        if (all.isEmpty() || !all.get(0).isOwners()) return List.of();
        List<Version> needed = new ArrayList<>(all.subList(0, 1));
        Policy merged = all.get(0).policy();
        for (Version version : all) {
            if (!version.isRightfulUnder(merged, all.get(0).policy().serial())) continue;
            Policy next = merged.merged(version.policy(), version.isOwners());
            if (!next.equals(merged)) needed.add(version);
            merged = next;
        }
        return needed;
    }

    private static @Nullable SignedPolicy bundle(List<Version> needed) {
        return needed.isEmpty()
                ? null
                : needed.get(0)
                        .signed()
                        .amendedBy(needed.stream().skip(1).map(Version::signed).toList());
    }

    public synchronized void save(Path file) throws IOException {
        SignedPolicy latest = signed;
        if (latest != null) StateFile.write(file, latest);
    }
}
