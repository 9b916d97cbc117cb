package potluck.agent.control;

import java.util.List;
import java.util.function.Supplier;
import potluck.agent.reservation.SlotGrants;
import potluck.agent.volunteer.Availability;
import potluck.agent.worker.GuestLog;
import potluck.mesh.membership.Roster;
import potluck.protocol.local.Guest;
import potluck.protocol.local.Status;

/** What a volunteer asks of their own node. */
public final class NodeControls {
    private final Roster roster;
    private final Availability availability;
    private final SlotGrants grants;
    private final GuestLog guests;
    private final Supplier<Status> status;

    public NodeControls(
            Roster roster, Availability availability, SlotGrants grants, GuestLog guests, Supplier<Status> status) {
        this.roster = roster;
        this.availability = availability;
        this.grants = grants;
        this.guests = guests;
        this.status = status;
    }

    Status status() {
        return status.get();
    }

    List<Guest> guests() {
        return guests.all();
    }

    /** Gives the number of other people's jobs that were running. */
    long pause(boolean now) {
        availability.setPaused(true);
        long running = grants.count(roster::isOther);
        if (now) availability.reclaim(grants);
        return running;
    }

    Status resume() {
        availability.setPaused(false);
        return status();
    }
}
