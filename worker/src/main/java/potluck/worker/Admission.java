package potluck.worker;

import java.io.Closeable;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.NodeId;
import potluck.mesh.identity.PolicyStore;
import potluck.mesh.membership.NodeInfo;
import potluck.mesh.membership.Roster;
import potluck.node.reservation.SlotGrants;
import potluck.platform.time.Clock;
import potluck.protocol.job.JobProtocol;

/** Lets in only this node's own jobs and those that hold slots here, and notes the latter for the volunteer. */
public final class Admission {
    private static final Duration NEIGHBOUR_TIMEOUT = Duration.ofSeconds(15);

    /** A job that was let in. {@code leave} notes that it has gone. */
    record Admitted(SlotGrants.Grant grant, Closeable leave) {}

    private final Clock clock;
    private final Roster roster;
    private final PolicyStore policy;
    private final SlotGrants grants;
    private final GuestLog guests;
    private final Courier courier;

    public Admission(
            Clock clock, Roster roster, PolicyStore policy, SlotGrants grants, GuestLog guests, Courier courier) {
        this.courier = courier;
        this.clock = clock;
        this.roster = roster;
        this.policy = policy;
        this.grants = grants;
        this.guests = guests;
    }

    /** {@code endProcesses} runs when the slots are taken away, and must return only when the processes are gone. */
    Admitted admit(JobProtocol.Order order, NodeId submitter, Runnable endProcesses) {
        if (submitter.equals(roster.self().id())) return admitOwn(order, endProcesses);
        if (!roster.self()
                .takesJobsOf(roster.find(submitter).flatMap(NodeInfo::principal).orElse(submitter), policy.current()))
            throw Failure.cannot(
                            "it takes only the jobs of the pool's owner and staff",
                            "it has the tag " + NodeInfo.STAFF_ONLY,
                            "use other nodes")
                    .exception();
        if (!order.outages().resumes()) courier.requireRoomFor(submitter);
        SlotGrants.Grant grant = grants.find(order.slotsOf())
                .filter(found -> found.submitter().equals(submitter) && areSlotsBeside(order.ranks() - found.slots()))
                .filter(found -> found.onEnd(endProcesses))
                .orElseThrow(Admission::noSlots);
        Closeable stay = guests.arrive(order, roster.nameOf(submitter));
        return new Admitted(grant, () -> {
            grant.forget(endProcesses);
            stay.close();
        });
    }

    private Admitted admitOwn(JobProtocol.Order order, Runnable endProcesses) {
        SlotGrants.Grant grant = grants.ofOwn(order.slotsOf(), roster.self().id());
        if (!grant.onEnd(endProcesses)) throw noSlots();
        return new Admitted(grant, () -> grant.forget(endProcesses));
    }

    private static FailureException noSlots() {
        return Failure.tryAgain(
                        "it holds no slots for the job", "their lease ran out before the job arrived", "try again")
                .exception();
    }

    /** Whether this machine's other agents lend so many. One that has just joined may not be known here yet. */
    private boolean areSlotsBeside(int wanted) {
        long deadline = clock.millis() + NEIGHBOUR_TIMEOUT.toMillis();
        while (wanted > 0
                && roster.others().stream()
                                .filter(roster.self()::sharesMachineWith)
                                .mapToInt(NodeInfo::slots)
                                .sum()
                        < wanted) {
            if (clock.millis() > deadline) return false;
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(50));
        }
        return true;
    }
}
