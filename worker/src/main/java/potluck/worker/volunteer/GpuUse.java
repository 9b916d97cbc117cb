package potluck.worker.volunteer;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.IntFunction;
import potluck.mesh.membership.Roster;
import potluck.node.reservation.SlotGrants;
import potluck.platform.host.Gpu;
import potluck.platform.host.Gpus;

/** Tells whether the machine's own user keeps a GPU busy, as a game does. */
public final class GpuUse {
    // A desktop that only draws its windows stays below this.
    private static final int BUSY_PERCENT = 25;

    private final Gpus gpus;
    private final SlotGrants grants;
    private final Roster roster;
    private final IntFunction<Set<String>> busierThan;

    public GpuUse(Gpus gpus, SlotGrants grants, Roster roster, IntFunction<Set<String>> busierThan) {
        this.gpus = gpus;
        this.grants = grants;
        this.roster = roster;
        this.busierThan = busierThan;
    }

    /** Blocks. A GPU that a guest has, before or after the look, is expected to be busy. */
    boolean isBusy() {
        Set<String> ofGuests = new HashSet<>(ofGuests());
        Set<String> busy = busierThan.apply(BUSY_PERCENT);
        ofGuests.addAll(ofGuests());
        return !ofGuests.containsAll(busy);
    }

    private List<String> ofGuests() {
        return grants.all().stream()
                .filter(grant -> roster.isOther(grant.submitter()))
                .flatMap(grant -> gpus.at(grant.gpus()).stream())
                .map(Gpu::id)
                .toList();
    }
}
