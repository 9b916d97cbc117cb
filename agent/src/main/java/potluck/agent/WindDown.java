package potluck.agent;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import potluck.coordinator.Jobs;
import potluck.core.Failure;
import potluck.mesh.membership.Roster;
import potluck.node.reservation.SlotGrants;
import potluck.platform.time.Futures;
import potluck.platform.time.Scheduler;
import potluck.protocol.local.Request;
import potluck.worker.volunteer.Availability;

/** Brings the jobs of an agent that is about to end into a state that it can leave them in. */
final class WindDown {
    // Of those that only end.
    private static final Duration END_TIMEOUT = Duration.ofSeconds(4);

    private final Scheduler scheduler;
    private final Roster roster;
    private final Availability availability;
    private final SlotGrants grants;
    private final Jobs jobs;

    WindDown(Scheduler scheduler, Roster roster, Availability availability, SlotGrants grants, Jobs jobs) {
        this.scheduler = scheduler;
        this.roster = roster;
        this.availability = availability;
        this.grants = grants;
        this.jobs = jobs;
    }

    /**
     * Blocks.
     *
     * @param grace the longest that a job may take to save itself
     * @param ending what this node's jobs fail with, unless they come back
     */
    void run(String reason, Duration grace, Failure ending, Request.Parting parting) {
        availability.close();
        Predicate<SlotGrants.Grant> goes =
                grant -> parting != Request.Parting.RESTART || !grant.isOutlivingAgent(roster);
        CompletableFuture<Boolean> guests = scheduler.call(() -> {
            grants.takeBack(goes.and(grant -> roster.isOther(grant.submitter())), reason, grace);
            return true;
        });
        jobs.part(parting, reason, grace, ending, END_TIMEOUT);
        Futures.within(grace.plus(SlotGrants.AFTER_SAVING).plus(END_TIMEOUT), guests);
        grants.awaitNoGrant(goes, END_TIMEOUT);
    }
}
