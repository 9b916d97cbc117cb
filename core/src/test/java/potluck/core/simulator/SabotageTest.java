package potluck.core.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.LongConsumer;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import potluck.core.reservation.Effect;
import potluck.core.reservation.Event;
import potluck.core.reservation.Message;
import potluck.core.reservation.Peer;
import potluck.core.reservation.ResourceVector;

/** Breaks the protocol at its boundary, to show that the simulator's checks can fail. */
class SabotageTest {
    private static final int SEEDS = 5_000;

    @Test
    void catchesASubmitterThatTakesARefusalForAConfirmation() {
        assertCaught(
                "a job starts short of slots",
                rewritingMessages(message -> message instanceof Message.Report report
                                && report.state() == Message.State.GONE
                                && report.leaseLeftMillis() > 0
                        ? new Message.Report(
                                report.header(),
                                report.ticket(),
                                report.version(),
                                Message.State.COMMITTED,
                                new ResourceVector(1, 0, 0),
                                report.leaseLeftMillis(),
                                "",
                                List.of(),
                                false,
                                null,
                                report.worker())
                        : message));
    }

    @Test
    void catchesAWorkerThatFreesSlotsBeforeTheProcessesHaveEnded() {
        assertCaught("a slot is reused while processes may live there", (reservations, event, nowMillis) -> {
            List<Effect> effects = new ArrayList<>(reservations.step(event, nowMillis));
            for (int i = 0; i < effects.size(); i++) {
                if (effects.get(i) instanceof Effect.Kill kill) {
                    effects.addAll(reservations.step(new Event.ProcessesEnded(kill.attempt()), nowMillis));
                }
            }
            return effects;
        });
    }

    @Test
    void catchesARetryThatDoesNotWaitOutTheOldLeases() {
        assertCaught(
                "a retry starts while the old attempt may live",
                rewritingEvents(event -> event instanceof Event.Retry retry
                        ? new Event.Retry(retry.job(), retry.demand(), true)
                        : event));
    }

    @Test
    void catchesALeaseThatRunsFromTheArrivalOfALateRenewal() {
        assertCaught(
                "a dead submitter's processes outlive it by 12 s",
                rewritingMessages(message -> message instanceof Message.Commit commit
                        ? new Message.Commit(
                                commit.header(),
                                commit.ticket(),
                                commit.resources(),
                                commit.usage(),
                                Long.MAX_VALUE,
                                commit.patienceMillis())
                        : message));
    }

    @Test
    void catchesAWorkerThatGivesEveryJobItsFirstSlots() {
        assertCaught(
                "a slot is promised twice",
                (reservations, event, nowMillis) -> reservations.step(event, nowMillis).stream()
                        .map(effect -> effect instanceof Effect.Committed committed
                                ? new Effect.Committed(
                                        committed.attempt(),
                                        committed.submitter(),
                                        IntStream.range(
                                                        0,
                                                        committed.slotIndexes().size())
                                                .boxed()
                                                .toList(),
                                        committed.resources(),
                                        List.of())
                                : effect)
                        .toList());
    }

    @Test
    void catchesAWorkerThatNeverFreesItsSlots() {
        assertCaught(
                "a slot is not free at rest",
                rewritingEvents(event -> event instanceof Event.ProcessesEnded ? new Event.Tick() : event));
    }

    @Test
    void catchesAWorkerThatPromisesMoreMemoryThanItHas() {
        assertCaught(
                "memory is promised twice",
                rewritingEvents(event -> event instanceof Event.Configure settings
                        ? new Event.Configure(
                                new ResourceVector(
                                        settings.lent().slots(),
                                        2 * settings.lent().memoryBytes(),
                                        0),
                                settings.accepting(),
                                settings.limits())
                        : event));
    }

    @Test
    void catchesACommitThatLeavesOutTheMemory() {
        assertCaught(
                "a job starts with the wrong memory",
                rewritingMessages(message -> message instanceof Message.Commit commit
                        ? new Message.Commit(
                                commit.header(),
                                commit.ticket(),
                                new ResourceVector(commit.resources().slots(), 0, 0),
                                commit.usage(),
                                commit.seenClockMillis(),
                                commit.patienceMillis())
                        : message));
    }

    @Test
    void catchesAWorkerThatTakesPartOfItselfForTheWhole() {
        assertCaught("a job lacks part of a node that it wants whole", rewritingEvents(event -> {
            if (event instanceof Event.Configure settings)
                return new Event.Configure(atMostOneSlot(settings.lent()), settings.accepting(), settings.limits());
            if (!(event instanceof Event.PeerUp up)) return event;
            Peer peer = up.peer();
            return new Event.PeerUp(new Peer(
                    peer.id(), peer.incarnation(), atMostOneSlot(peer.lent()), peer.accepting(), peer.counter()));
        }));
    }

    @Test
    void catchesAWorkerThatSaysEveryJobIsWanted() {
        assertCaught(
                "an attempt is asked for slots that nobody else wants",
                rewritingMessages(message -> message instanceof Message.Report report
                        ? new Message.Report(
                                report.header(),
                                report.ticket(),
                                report.version(),
                                report.state(),
                                report.resources(),
                                report.leaseLeftMillis(),
                                report.reason(),
                                report.forecast(),
                                true,
                                report.obstruction(),
                                report.worker())
                        : message));
    }

    @Test
    void catchesALoanThatOutlastsTheLendersWait() {
        assertCaught(
                "later jobs put off a waiting job's start",
                Crowd::run,
                rewritingMessages(message -> message instanceof Message.Hold hold && hold.loan() != null
                        ? new Message.Hold(
                                hold.header(),
                                hold.stamp(),
                                hold.need(),
                                hold.keeps(),
                                hold.outOfTurn(),
                                hold.home(),
                                hold.usage(),
                                new Message.Loan(
                                        hold.loan().ticket(),
                                        hold.loan().resources(),
                                        hold.loan().untilClockMillis() + 10_000),
                                hold.waitedMillis())
                        : message));
    }

    @Test
    void catchesAWorkerThatKeepsNothingForWaitingJobs() {
        assertCaught(
                "a job starves",
                Crowd::run,
                rewritingMessages(message -> message instanceof Message.Hold hold
                        ? new Message.Hold(
                                hold.header(),
                                hold.stamp(),
                                hold.need(),
                                ResourceVector.NONE,
                                hold.outOfTurn(),
                                hold.home(),
                                hold.usage(),
                                hold.loan(),
                                hold.waitedMillis())
                        : message));
    }

    private static ResourceVector atMostOneSlot(ResourceVector lent) {
        return new ResourceVector(Math.min(1, lent.slots()), lent.memoryBytes(), 0);
    }

    private static Stepper rewritingEvents(UnaryOperator<Event> rewrite) {
        return (reservations, event, nowMillis) -> reservations.step(rewrite.apply(event), nowMillis);
    }

    private static Stepper rewritingMessages(UnaryOperator<Message> rewrite) {
        return rewritingEvents(event -> event instanceof Event.Received received
                ? new Event.Received(received.from(), rewrite.apply(received.message()))
                : event);
    }

    private static void assertCaught(String violation, Stepper broken) {
        assertCaught(violation, seed -> Scenario.run(seed, broken));
    }

    private static void assertCaught(String violation, BiConsumer<Long, Stepper> simulation, Stepper broken) {
        assertCaught(violation, seed -> simulation.accept(seed, broken));
    }

    /** One fault can break several invariants, so this looks for a seed on which it breaks the one named. */
    static void assertCaught(String violation, LongConsumer simulation) {
        for (long seed = 1; seed <= SEEDS; seed++) {
            try {
                simulation.accept(seed);
            } catch (AssertionError caught) {
                if (!caught.getMessage().startsWith("seed " + seed + ": " + violation)) continue;
                assertThat(caught).hasMessageContaining("last steps:").hasMessageContaining("-> ");
                return;
            }
        }
        throw new AssertionError("no seed showed that " + violation);
    }
}
