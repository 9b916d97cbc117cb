package potluck.mesh.identity;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import potluck.platform.state.StateFile;

/** The newest policy that this node has seen. */
public final class PolicyStore {
    private final Identity identity;
    private final List<Consumer<Policy>> listeners = new CopyOnWriteArrayList<>();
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

    /** Adopts {@code offered} if the owner signed it and it is newer. */
    public void offer(@Nullable SignedPolicy offered) {
        if (offered == null || offered.equals(signed) || !adopt(offered)) return;
        listeners.forEach(listener -> listener.accept(policy));
    }

    private synchronized boolean adopt(SignedPolicy offered) {
        Optional<Policy> newer = offered.open(identity).filter(opened -> opened.serial() > policy.serial());
        newer.ifPresent(opened -> {
            policy = opened;
            signed = offered;
        });
        return newer.isPresent();
    }

    public synchronized void save(Path file) throws IOException {
        SignedPolicy latest = signed;
        if (latest != null) StateFile.write(file, latest);
    }
}
