package potluck.agent.control;

import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import potluck.coordinator.Jobs;
import potluck.core.JobId;
import potluck.core.NodeId;
import potluck.core.Quantities;
import potluck.handover.taker.Takings;
import potluck.mesh.identity.Policy;
import potluck.mesh.identity.PolicyStore;
import potluck.mesh.membership.NodeInfo;
import potluck.mesh.membership.Roster;
import potluck.node.reservation.SlotGrants;
import potluck.protocol.local.Guest;
import potluck.protocol.local.Lending;
import potluck.protocol.local.Request;
import potluck.protocol.local.Status;
import potluck.worker.GuestLog;
import potluck.worker.volunteer.Availability;

/** What a volunteer asks of their own node. */
public final class NodeControls {
    private final Roster roster;
    private final PolicyStore policy;
    private final Availability availability;
    private final SlotGrants grants;
    private final GuestLog guests;
    private final Jobs jobs;
    private final Takings takings;
    private final Supplier<Status> status;
    private final Consumer<String> lookWithInvite;
    private final Consumer<Request.WindDown> windDown;

    public NodeControls(
            Roster roster,
            PolicyStore policy,
            Availability availability,
            SlotGrants grants,
            GuestLog guests,
            Jobs jobs,
            Takings takings,
            Supplier<Status> status,
            Consumer<String> lookWithInvite,
            Consumer<Request.WindDown> windDown) {
        this.jobs = jobs;
        this.takings = takings;
        this.windDown = windDown;
        this.roster = roster;
        this.policy = policy;
        this.availability = availability;
        this.grants = grants;
        this.guests = guests;
        this.status = status;
        this.lookWithInvite = lookWithInvite;
    }

    Status status() {
        return status.get();
    }

    Status rejoin(String invite) {
        lookWithInvite.accept(invite);
        return status();
    }

    Lending lending() {
        Status now = status();
        NodeInfo self = roster.self();
        Policy rules = policy.current();
        return new Lending(
                now.pool(),
                self.name(),
                self.id().equals(rules.owner()) ? "owner" : rules.isStaff(self.id()) ? "staff" : "member",
                rules.closed(),
                now.nodes(),
                now.poolSlots(),
                self.state(),
                self.slots(),
                self.lent().memoryBytes(),
                self.sandbox(),
                grants.all().stream().collect(Collectors.groupingBy(SlotGrants.Grant::job)).values().stream()
                        .map(this::userOf)
                        .sorted(Comparator.comparing(Lending.User::job))
                        .toList(),
                now.notices(),
                self.gpus().lent(),
                self.isolatesGuests() ? "none" : "host");
    }

    private Lending.User userOf(List<SlotGrants.Grant> ofOneJob) {
        JobId job = ofOneJob.get(0).job();
        NodeId submitter = ofOneJob.get(0).submitter();
        Optional<Guest> guest =
                guests.all().stream().filter(each -> each.job().equals(job)).findFirst();
        return new Lending.User(
                job,
                roster.nameOf(submitter),
                !roster.isOther(submitter),
                ofOneJob.stream().mapToInt(SlotGrants.Grant::slots).sum(),
                guest.map(Guest::user).orElse(null),
                guest.map(Guest::command).orElse(null),
                guest.map(Guest::started).orElse(null));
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

    List<String> affectedBy(Request.Parting parting) {
        Stream<String> ofOthers = grants.all().stream()
                .filter(grant -> roster.isOther(grant.submitter()))
                .filter(grant -> parting != Request.Parting.RESTART || !grant.isOutlivingAgent(roster))
                .map(grant -> "Job " + grant.job() + " of "
                        + roster.nameOf(grant.submitter())
                        + (grant.saveMillis() == 0
                                ? " loses this node."
                                : " gets up to "
                                        + Quantities.format(Duration.ofMillis(
                                                Math.min(grant.saveMillis(), Availability.LONGEST_GRACE.toMillis())))
                                        + " to save itself, and moves; --now does not wait."))
                .distinct();
        return Stream.of(jobs.affectedBy(parting).stream(), takings.affectedBy(parting).stream(), ofOthers)
                .flatMap(lines -> lines)
                .toList();
    }

    boolean windDown(Request.WindDown order) {
        windDown.accept(order);
        return true;
    }

    Status resume() {
        availability.setPaused(false);
        return status();
    }
}
