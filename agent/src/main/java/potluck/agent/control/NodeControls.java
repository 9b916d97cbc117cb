package potluck.agent.control;

import java.util.List;
import java.util.function.Supplier;
import potluck.agent.api.Guest;
import potluck.agent.api.Status;
import potluck.agent.membership.Roster;
import potluck.agent.reservation.Tenancies;
import potluck.agent.volunteer.Availability;
import potluck.agent.worker.GuestBook;

/** What a volunteer asks of their own node. */
public final class NodeControls {
    private final Roster roster;
    private final Availability availability;
    private final Tenancies tenancies;
    private final GuestBook guests;
    private final Supplier<Status> status;

    public NodeControls(
            Roster roster, Availability availability, Tenancies tenancies, GuestBook guests, Supplier<Status> status) {
        this.roster = roster;
        this.availability = availability;
        this.tenancies = tenancies;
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
        long running = tenancies.count(roster::isOther);
        if (now) availability.reclaim(tenancies);
        return running;
    }

    Status resume() {
        availability.setPaused(false);
        return status();
    }
}
