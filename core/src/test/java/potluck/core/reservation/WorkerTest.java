package potluck.core.reservation;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import potluck.core.JobId;
import potluck.core.NodeId;

/** The rules of a node's own slots, as other nodes see them. */
class WorkerTest {
    private static final NodeId ASH = new NodeId("ash");
    private static final Message.Usage SMALL = new Message.Usage(1, 1);
    private static final Attempt A = attempt("a");
    private static final Attempt B = attempt("b");

    private final Reservations worker =
            new Reservations(new Peer(new NodeId("birch"), 7, new ResourceVector(4, 0, 0), true, 0), Timing.DEFAULT);
    private final Map<Attempt, Message.Report> reports = new HashMap<>();
    private long sequence;
    private long now;

    @Test
    void repeatedRequestGetsTheSameSlots() {
        hold(A, 1, 3);
        hold(A, 1, 3);
        hold(B, 2, 4);

        assertThat(List.of(slots(A), slots(B))).containsExactly(3, 1);
        assertThat(worker.freeSlots()).isEqualTo(4);
    }

    @Test
    void earlierJobTakesOverALaterJobsHolds() {
        hold(A, 2, 4);
        hold(B, 1, 3);

        assertThat(List.of(slots(A), slots(B))).containsExactly(1, 3);
        assertThat(commit(A, 4)).noneMatch(Effect.Committed.class::isInstance);
        assertThat(reports.get(A).state()).isEqualTo(Message.State.GONE);
    }

    @Test
    void equalStampsAreOrderedById() {
        hold(B, 1, 4);
        hold(A, 1, 4);

        assertThat(List.of(slots(A), slots(B))).containsExactly(4, 0);
    }

    @Test
    void nobodyTakesACommittedSlot() {
        hold(A, 2, 3);
        assertThat(commit(A, 3))
                .startsWith(new Effect.Committed(A, ASH, List.of(0, 1, 2), ResourceVector.ofSlots(3), List.of()));
        hold(B, 1, 4);

        assertThat(slots(B)).isEqualTo(1);
        assertThat(commit(B, 1))
                .startsWith(new Effect.Committed(B, ASH, List.of(3), ResourceVector.ofSlots(1), List.of()));
    }

    @Test
    void yieldingHoldKeepsNothingFromLaterJobs() {
        receive(new Message.Hold(header(A), 1, need(4), ResourceVector.NONE, false, false, SMALL, null, 0));
        hold(B, 2, 3);
        commit(B, 3);

        assertThat(List.of(slots(A), slots(B))).containsExactly(1, 3);
    }

    @Test
    void slotsAreFreedOnlyOnceTheProcessesHaveEndedAndThenWakeTheNextJob() {
        run(A, 4);
        hold(B, 2, 4);

        assertThat(receive(new Message.Release(header(A)))).containsExactly(new Effect.Kill(A));
        assertThat(receive(new Message.Release(header(A)))).doesNotContain(new Effect.Kill(A));
        assertThat(List.of(worker.freeSlots(), slots(B))).containsExactly(0, 0);

        step(new Event.ProcessesEnded(A));
        assertThat(List.of(worker.freeSlots(), slots(B))).containsExactly(4, 4);
    }

    @Test
    void holdLapsesAndLeavesNoTimer() {
        hold(A, 1, 4);
        now = 1_000;
        hold(B, 2, 4);

        tickAt(4_000);
        assertThat(slots(B)).isEqualTo(4);
        tickAt(5_000);
        assertThat(worker.nextDeadlineMillis()).isEqualTo(Long.MAX_VALUE);
    }

    @Test
    void lateRenewalDoesNotStretchTheLease() {
        run(A, 1);
        now = 9_000;
        commit(A, 1);

        assertThat(tickAt(10_000)).contains(new Effect.Kill(A));
    }

    @Test
    void timelyRenewalsKeepTheLease() {
        run(A, 1);
        for (now = 1_000; now <= 30_000; now += 1_000) assertThat(commit(A, 1)).doesNotContain(new Effect.Kill(A));

        assertThat(worker.nextDeadlineMillis()).isEqualTo(39_000);
    }

    @Test
    void lateCopiesOfAHoldAndItsCommitDoNotReviveTheAttempt() {
        Message hold =
                new Message.Hold(header(A), 1, need(1), new ResourceVector(1, 0, 0), false, false, SMALL, null, 0);
        receive(hold);
        Message commit =
                new Message.Commit(header(A), reports.get(A).ticket(), new ResourceVector(1, 0, 0), SMALL, 0, 0);
        receive(commit);
        receive(new Message.Release(header(A)));
        step(new Event.ProcessesEnded(A));

        receive(hold);
        assertThat(receive(commit)).noneMatch(Effect.Committed.class::isInstance);
    }

    @Test
    void releaseThatWasOvertakenOrIsSomeoneElsesIsIgnored() {
        Message overtaken = new Message.Release(header(A));
        run(A, 2);

        assertThat(receive(overtaken)).isEmpty();
        assertThat(step(new Event.Received(new NodeId("elm"), new Message.Release(header(A)))))
                .doesNotContain(new Effect.Kill(A));
    }

    @Test
    void aSubmitterThatHasRestartedCanRenewAndReleaseItsCommit() {
        run(A, 2);
        Message renewal = new Message.Commit(
                new Message.Header(A, 99, 1, 0),
                Message.Ticket.UNKNOWN,
                new ResourceVector(2, 0, 0),
                new Message.Usage(2, 2),
                Long.MIN_VALUE,
                0);
        receive(renewal);
        assertThat(reports.get(A).header()).isEqualTo(renewal.header());
        assertThat(reports.get(A).state()).isEqualTo(Message.State.COMMITTED);
        assertThat(receive(new Message.Release(new Message.Header(A, 99, 2, 0))))
                .contains(new Effect.Kill(A));
    }

    @Test
    void pauseDropsHoldsAndKeepsCommits() {
        run(A, 2);
        hold(B, 2, 2);

        assertThat(step(new Event.Configure(new ResourceVector(4, 0, 0), false, Limits.NONE)))
                .doesNotContain(new Effect.Kill(A));
        assertThat(slots(B)).isZero();
        step(new Event.Configure(new ResourceVector(4, 0, 0), true, Limits.NONE));
        assertThat(slots(B)).isEqualTo(2);
    }

    @Test
    void reasonForARevocationOutlivesTheProcesses() {
        run(A, 2);
        assertThat(step(new Event.Revoke(A, "out of memory"))).contains(new Effect.Kill(A));
        step(new Event.ProcessesEnded(A));

        assertThat(commit(A, 2)).singleElement().asString().contains("GONE", "out of memory");
    }

    @Test
    void refusesWhatThePolicyForbidsWhateverTheSubmitterThinks() {
        step(new Event.Configure(new ResourceVector(4, 0, 0), true, new Limits(2, 3, 0, 0, 0)));

        receive(new Message.Hold(
                header(A), 1, need(1), new ResourceVector(1, 0, 0), false, false, new Message.Usage(3, 3), null, 0));
        assertThat(reports.get(A).reason()).contains("more ranks");
        receive(new Message.Hold(
                header(A), 1, need(1), new ResourceVector(1, 0, 0), false, false, new Message.Usage(2, 4), null, 0));
        assertThat(reports.get(A).reason()).contains("more slots");

        run(A, 2);
        hold(B, 2, 2);
        assertThat(slots(B)).isEqualTo(1);
    }

    @Test
    void endsAJobThatRunsPastTheLimit() {
        step(new Event.Configure(new ResourceVector(4, 0, 0), true, new Limits(0, 0, 2_000, 0, 0)));
        run(A, 1);

        assertThat(tickAt(7_000)).contains(new Effect.Kill(A));
    }

    @Test
    void loanThatCanNoLongerBeBackInTimeIsNotCommitted() {
        hold(A, 1, 4);
        lendUntil(reports.get(A).ticket(), 27_000);
        holdWithLimit(B, 20_000);
        assertThat(slots(B)).isEqualTo(1);

        now = 1_001;
        assertThat(commit(B, 1)).noneMatch(Effect.Committed.class::isInstance);
    }

    @Test
    void loanByTheClockOfAnEarlierRunOfTheWorkerIsIgnored() {
        lendUntil(new Message.Ticket(6, 1), Long.MAX_VALUE);
        holdWithLimit(B, 20_000);

        assertThat(slots(B)).isZero();
    }

    @Test
    void longForecastIsCutButKeepsItsEnd() {
        step(new Event.Configure(new ResourceVector(40, 0, 0), true, Limits.NONE));
        for (int i = 1; i <= 40; i++) {
            holdWithLimit(attempt("j" + i), i * 20_000L);
            commit(attempt("j" + i), 1);
        }
        hold(A, 3, 40);

        assertThat(reports.get(A).forecast())
                .hasSize(Bounds.FORECAST_ENTRIES)
                .startsWith(new Message.Prospect(26_000, new ResourceVector(1, 0, 0)))
                .endsWith(new Message.Prospect(845_000, new ResourceVector(40, 0, 0)));
    }

    @Test
    void turnsAwayHoldsBeyondItsBound() {
        for (int i = 0; i < Bounds.RESERVATIONS; i++) hold(attempt("j" + i), i + 1, 1);
        hold(A, 1, 1);

        assertThat(reports.get(A).state()).isEqualTo(Message.State.GONE);
    }

    private static Attempt attempt(String job) {
        return new Attempt(new JobId(job), 1);
    }

    private Message.Header header(Attempt attempt) {
        return new Message.Header(attempt, 1, ++sequence, 0);
    }

    private int slots(Attempt attempt) {
        return reports.get(attempt).resources().slots();
    }

    private void run(Attempt attempt, int slots) {
        hold(attempt, 1, slots);
        assertThat(commit(attempt, slots)).anyMatch(Effect.Committed.class::isInstance);
    }

    private void hold(Attempt attempt, long stamp, int slots) {
        receive(new Message.Hold(
                header(attempt), stamp, need(slots), new ResourceVector(slots, 0, 0), false, false, SMALL, null, 0));
    }

    private void lendUntil(Message.Ticket ticket, long untilMillis) {
        ResourceVector all = new ResourceVector(4, 0, 0);
        receive(new Message.Hold(
                header(A), 1, need(4), all, false, false, SMALL, new Message.Loan(ticket, all, untilMillis), 0));
    }

    private void holdWithLimit(Attempt attempt, long runMillis) {
        ResourceVector one = new ResourceVector(1, 0, 0);
        receive(new Message.Hold(
                header(attempt), 2, new Message.Need(one, false, runMillis), one, false, false, SMALL, null, 0));
    }

    private List<Effect> commit(Attempt attempt, int slots) {
        Message.Report seen = reports.get(attempt);
        return receive(new Message.Commit(
                header(attempt),
                seen.ticket(),
                new ResourceVector(slots, 0, 0),
                SMALL,
                seen.worker().clockMillis(),
                0));
    }

    private List<Effect> tickAt(long millis) {
        assertThat(worker.nextDeadlineMillis()).isEqualTo(millis);
        now = millis;
        return step(new Event.Tick());
    }

    private List<Effect> receive(Message message) {
        return step(new Event.Received(ASH, message));
    }

    private List<Effect> step(Event event) {
        List<Effect> effects = worker.step(event, now);
        for (Effect effect : effects) {
            if (effect instanceof Effect.Send send)
                reports.put(send.message().header().attempt(), (Message.Report) send.message());
        }
        return effects;
    }

    private static Message.Need need(int slots) {
        return new Message.Need(new ResourceVector(slots, 0, 0), false, 0);
    }
}
