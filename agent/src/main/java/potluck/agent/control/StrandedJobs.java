package potluck.agent.control;

import java.util.List;
import java.util.Set;
import potluck.coordinator.JobQueries;
import potluck.core.NodeId;
import potluck.mesh.membership.Roster;
import potluck.node.reservation.SlotGrants;
import potluck.protocol.local.Guest;
import potluck.protocol.local.JobSummary;
import potluck.worker.GuestLog;

/** The jobs that have slots on this node while their submitters do not answer, as far as this node knows them. */
public final class StrandedJobs {
    private final Roster roster;
    private final SlotGrants grants;
    private final GuestLog guests;

    public StrandedJobs(Roster roster, SlotGrants grants, GuestLog guests) {
        this.roster = roster;
        this.grants = grants;
        this.guests = guests;
    }

    public List<JobQueries.Found> besides(Set<NodeId> answering) {
        return grants.all().stream()
                .filter(grant -> roster.isOther(grant.submitter()) && !answering.contains(grant.submitter()))
                .flatMap(grant -> guests.all().stream()
                        .filter(guest -> guest.job().equals(grant.job()))
                        .limit(1)
                        .map(guest -> new JobQueries.Found(grant.submitter(), summaryOf(guest, grant), false)))
                .toList();
    }

    private JobSummary summaryOf(Guest guest, SlotGrants.Grant grant) {
        return new JobSummary(
                guest.job(),
                "running",
                guest.ranks(),
                guest.submitter(),
                guest.user(),
                guest.command(),
                null,
                null,
                List.of(new JobSummary.Place(roster.self().name(), grant.slots(), "live")),
                null,
                "waits for its submitter, " + guest.submitter()
                        + ", which is out of reach; it ends unless that is back within its patience",
                null,
                guest.started(),
                guest.started(),
                null,
                null,
                0,
                null);
    }
}
