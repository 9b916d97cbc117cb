package potluck.core.allocation;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import potluck.core.Ending;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.core.NodeId;
import potluck.core.WaitStatus;
import potluck.core.reservation.Attempt;
import potluck.core.reservation.Demand;
import potluck.core.reservation.ResourceVector;

/** An allocation on ash, its submitter, and birch, with two ranks on each. The test plays the agent and the clock. */
final class TestJob implements Candidates {
    int machinesOutOfReach;
    static final NodeId ASH = new NodeId("ash");
    static final NodeId BIRCH = new NodeId("birch");
    static final JobId ID = new JobId("job");
    static final RankMap RANKS =
            new RankMap(ASH, "ash", List.of(machine(ASH, 0, List.of()), machine(BIRCH, 2, List.of("avx2"))));

    final List<AllocationEffect> effects = new ArrayList<>();
    final List<NodeId> leftOut = new ArrayList<>();
    final OneStepJob allocation;
    boolean othersCanServe = true;
    long maxRunMillis;
    long now;
    Attempt attempt = new Attempt(ID, 1);
    private int attempts;

    TestJob(int retries, long timeMillis) {
        this(retries, new Work(Work.Kind.LAUNCHED, timeMillis, -1));
    }

    TestJob(int retries, Work work) {
        allocation = new OneStepJob(new Allocation.Terms(ID, ASH, retries, work), work, this);
    }

    /** With one step, whose launcher has just been started. */
    static TestJob launched(int retries) {
        return new TestJob(retries, 0).begin().reserve().prepare();
    }

    private static RankMap.MachineRanks machine(NodeId node, int first, List<String> missing) {
        return new RankMap.MachineRanks(
                node, node.value(), first, List.of(new RankMap.NodeRanks(node, node.value(), 2)), missing);
    }

    @Override
    public Demand demand() {
        return new Demand(
                4,
                4,
                0,
                ResourceVector.ofSlots(1),
                false,
                ASH,
                ASH,
                Set.of(ASH, BIRCH),
                List.of(),
                -1,
                ResourceVector.NONE,
                false,
                0,
                0);
    }

    @Override
    public void leaveOut(NodeId node, Failure failure) {
        leftOut.add(node);
    }

    @Override
    public int machinesOutOfReach() {
        return machinesOutOfReach;
    }

    @Override
    public boolean othersCanServe() {
        return othersCanServe;
    }

    /** Gives the effects of this event alone. */
    List<AllocationEffect> tell(AllocationEvent event) {
        List<AllocationEffect> due = allocation.step(event, now);
        effects.addAll(due);
        return due;
    }

    List<AllocationEffect> tell(AttemptEvent event) {
        return tell(new AllocationEvent.During(attempt, event));
    }

    List<AllocationEffect> tell(NodeId node, StepEvent event) {
        return tell(new AttemptEvent.InStep(node, event));
    }

    List<AllocationEffect> tick() {
        now = allocation.nextDeadlineMillis();
        return tell(new AllocationEvent.Tick());
    }

    TestJob begin() {
        tell(new AllocationEvent.Begin());
        return this;
    }

    TestJob reserve() {
        attempt = new Attempt(ID, ++attempts);
        tell(new AllocationEvent.Reserved(attempt, RANKS, maxRunMillis));
        return this;
    }

    TestJob prepare() {
        tell(new AttemptEvent.Ordered());
        tell(new AttemptEvent.WorkerReady(BIRCH));
        return this;
    }

    TestJob startRanks() {
        for (int rank = 0; rank < 4; rank++) tell(nodeOf(rank), new StepReport.RankStarted(rank));
        return this;
    }

    /** The first ranks end in these ways, and then the launcher. */
    TestJob end(int launcherCode, WaitStatus... ranks) {
        for (int rank = 0; rank < ranks.length; rank++) {
            tell(nodeOf(rank), new StepReport.RankStarted(rank));
            tell(nodeOf(rank), new StepReport.RankEnded(rank, ranks[rank]));
        }
        tell(ASH, new StepEvent.LauncherEnded(new Ending(WaitStatus.exited(launcherCode), "")));
        return this;
    }

    TestJob succeed() {
        return end(0, WaitStatus.SUCCESS, WaitStatus.SUCCESS, WaitStatus.SUCCESS, WaitStatus.SUCCESS);
    }

    TestJob drain() {
        tell(ASH, new StepReport.Drained());
        tell(BIRCH, new StepReport.Drained());
        return this;
    }

    TestJob collect() {
        drain();
        tell(new AttemptEvent.WorkerDone(BIRCH));
        tell(new AttemptEvent.Delivered());
        return this;
    }

    Outcome outcome() {
        assertThat(effects).last().isInstanceOf(AllocationEffect.Ended.class);
        return ((AllocationEffect.Ended) effects.get(effects.size() - 1)).outcome();
    }

    private static NodeId nodeOf(int rank) {
        return rank < 2 ? ASH : BIRCH;
    }
}
