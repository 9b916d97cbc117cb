package potluck.core.reservation;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import potluck.core.JobId;
import potluck.core.NodeId;
import potluck.core.simulator.DemandBuilder;

/** The rules of a node's own jobs, against one worker whose messages each test carries by hand. */
class SubmitterTest {
    private static final Peer ASH = new Peer(new NodeId("ash"), 1, new ResourceVector(1, 0, 0), true, 0);
    private static final Peer BIRCH = new Peer(new NodeId("birch"), 2, new ResourceVector(2, 0, 0), true, 40);
    private static final JobId JOB = new JobId("job");
    private static final Attempt FIRST = new Attempt(JOB, 1);

    private final Reservations ash = new Reservations(ASH, Timing.DEFAULT);
    private final Reservations birch = new Reservations(BIRCH, Timing.DEFAULT);
    private final Map<JobId, WaitReason> told = new HashMap<>();
    private long now;

    SubmitterTest() {
        step(new Event.PeerUp(BIRCH));
    }

    @Test
    void jobOnThisNodeAloneStartsInOneStepAndLeavesNoTimer() {
        assertThat(submit(ranks(1)))
                .containsExactly(
                        new Effect.Committed(FIRST, ASH.id(), List.of(0), ResourceVector.ofSlots(1), List.of()),
                        new Effect.Start(FIRST, List.of(new Allotment(ASH.id(), 1, 1))));

        assertThat(step(new Event.Finish(JOB))).containsExactly(new Effect.Kill(FIRST));
        step(new Event.ProcessesEnded(FIRST));
        assertThat(ash.nextDeadlineMillis()).isEqualTo(Long.MAX_VALUE);
    }

    @Test
    void startsAfterTwoRoundTripsAndNotBefore() {
        List<Effect> afterHold = roundTrip(submit(ranks(3)));

        assertThat(afterHold).noneMatch(Effect.Start.class::isInstance);
        assertThat(roundTrip(afterHold))
                .containsExactly(new Effect.Start(
                        FIRST, List.of(new Allotment(ASH.id(), 1, 1), new Allotment(BIRCH.id(), 2, 2))));
        assertThat(toldAfterAMoment(JOB)).isNull();
    }

    @Test
    void stampsAJobLaterThanEveryCounterItHasSeenAndOnlyInItsTurn() {
        assertThat(sentHold(submit(ranks(3))).stamp()).isEqualTo(41);

        assertThat(step(new Event.Submit(new JobId("next"), ranks(3).build()))).isEmpty();
        assertThat(ash.counter()).isEqualTo(41);
        assertThat(toldAfterAMoment(new JobId("next")).kind()).isEqualTo(WaitReason.Kind.BEHIND_OWN_JOBS);
    }

    @Test
    void repeatsAnUnansweredRequestQuicklyAtFirst() {
        submit(ranks(3));
        List<Long> sentAt = new ArrayList<>();
        while (sentAt.size() < 4) {
            if (!sent(tick()).isEmpty()) sentAt.add(now);
        }

        assertThat(sentAt).containsExactly(200L, 600L, 1_100L, 1_600L);
    }

    @Test
    void answersThatQueuedUpAllCountBeforeAnythingIsAskedAgain() {
        Peer cedar = new Peer(new NodeId("cedar"), 1, new ResourceVector(2, 0, 0), true, 0);
        step(new Event.PeerUp(cedar));
        Map<NodeId, Reservations> workers =
                Map.of(BIRCH.id(), birch, cedar.id(), new Reservations(cedar, Timing.DEFAULT));
        List<Event.Received> answers = new ArrayList<>();
        for (Effect effect : submit(new DemandBuilder(5, DemandBuilder.ids("ash", "birch", "cedar")).home("ash"))) {
            if (effect instanceof Effect.Send send)
                answers.add(new Event.Received(
                        send.to(),
                        sent(workers.get(send.to()).step(new Event.Received(ASH.id(), send.message()), now))
                                .get(0)));
        }
        now = 900;

        assertThat(sent(step(new Event.ReceivedTogether(answers))))
                .hasSize(2)
                .allMatch(Message.Commit.class::isInstance);
    }

    @Test
    void manyNodesGetLongerToAnswer() {
        assertThat(Timing.DEFAULT.backoffMillis(1, 20)).isEqualTo(200);
        assertThat(Timing.DEFAULT.backoffMillis(1, 60)).isEqualTo(600);
        assertThat(Timing.DEFAULT.backoffMillis(5, 500)).isEqualTo(Timing.DEFAULT.renewMillis());
        assertThat(Timing.DEFAULT.commitMillis(0, 16)).isEqualTo(600);
        assertThat(Timing.DEFAULT.commitMillis(0, 200)).isEqualTo(5_000);
        assertThat(Timing.DEFAULT.commitMillis(1, 200)).isEqualTo(Timing.DEFAULT.silenceMillis());
    }

    @Test
    void oneRefusedCommitGivesUpEveryCommitAndKeepsTheStamp() {
        List<Effect> commits = roundTrip(submit(ranks(3)));
        birch.step(new Event.Configure(new ResourceVector(2, 0, 0), false, Limits.NONE), now);
        List<Effect> effects = roundTrip(commits);

        assertThat(effects).contains(new Effect.Kill(FIRST)).noneMatch(Effect.Start.class::isInstance);
        assertThat(sentHold(effects).header().attempt().number()).isEqualTo(2);
        assertThat(sentHold(effects).stamp()).isEqualTo(41);
    }

    @Test
    void confirmationThatWaitedWhileThisNodeSleptStartsNothing() {
        List<Message> confirmation = answers(roundTrip(submit(ranks(2).on("birch"))));
        now = 60_000;

        assertThat(step(new Event.Received(BIRCH.id(), confirmation.get(0)))).noneMatch(Effect.Start.class::isInstance);
    }

    @Test
    void ignoresAReportForItsEarlierIncarnation() {
        List<Message> old = answers(submit(ranks(3)));
        Reservations restarted =
                new Reservations(new Peer(ASH.id(), 9, new ResourceVector(1, 0, 0), true, 0), Timing.DEFAULT);
        restarted.step(new Event.PeerUp(BIRCH), now);
        restarted.step(new Event.Submit(JOB, ranks(3).build()), now);

        assertThat(restarted.step(new Event.Received(BIRCH.id(), old.get(0)), now))
                .isEmpty();
    }

    @Test
    void releasesAHoldThatOvertookItsOwnRelease() {
        List<Effect> hold = submit(ranks(3));
        roundTrip(step(new Event.Finish(JOB)));
        roundTrip(roundTrip(hold));

        assertThat(birch.nextDeadlineMillis()).isEqualTo(Long.MAX_VALUE);
    }

    @Test
    void losesASilentNodeOnceAfterEightSeconds() {
        roundTrip(roundTrip(submit(ranks(3))));
        List<String> losses = new ArrayList<>();
        while (now < 20_000) {
            for (Effect effect : tick()) {
                if (effect instanceof Effect.Lost lost) losses.add(now + " " + lost.node() + ": " + lost.reason());
            }
        }

        assertThat(losses).containsExactly("8000 birch: it has not answered for 8 s");
    }

    @Test
    void cleanRetryKeepsItsStampAndDoesNotWaitForTheOldAttempt() {
        roundTrip(roundTrip(submit(ranks(2).on("birch"))));

        assertThat(step(new Event.Retry(JOB, ranks(1).build(), true))).anyMatch(Effect.Start.class::isInstance);
        assertThat(ash.counter()).isEqualTo(41);
    }

    @Test
    void uncleanRetryWaitsOutTheLeaseWhichIsNotCountedAsWaiting() {
        roundTrip(roundTrip(submit(ranks(2).on("birch"))));
        List<Effect> effects = step(new Event.Retry(JOB, ranks(1).waitMillis(0).build(), false));
        while (now < 20_000 && effects.stream().noneMatch(Effect.Start.class::isInstance)) effects = tick();

        assertThat(now).isEqualTo(11_500);
    }

    @Test
    void saysOnceThatThePoolIsTooSmallAndAsksNobody() {
        assertThat(submit(ranks(4))).singleElement().isInstanceOf(Effect.Waiting.class);
        assertThat(describe()).isEqualTo("needs 4 slots; the pool has only 3, so it starts when a volunteer joins");
        assertThat(step(new Event.Reconsider(JOB, ranks(4).build()))).isEmpty();
        assertThat(ash.nextDeadlineMillis()).isEqualTo(Long.MAX_VALUE);
    }

    @Test
    void saysWhenItIsTheJobsShapeOrChoiceOfNodesThatDoesNotFit() {
        submit(ranks(3).ranksPerNode(1));
        assertThat(describe()).contains("the pool has 3, but only 2 fit");

        step(new Event.Reconsider(JOB, ranks(3).on("birch").build()));
        assertThat(describe()).contains("the nodes that it may use have only 2");
    }

    @Test
    void saysWhenThePolicyForbidsTheJob() {
        step(new Event.Configure(new ResourceVector(1, 0, 0), true, new Limits(2, 0, 0, 0, 0)));
        submit(ranks(3));
        assertThat(describe()).isEqualTo("needs 3 slots, but the pool allows one job only 2 ranks");

        step(new Event.Configure(new ResourceVector(1, 0, 0), true, new Limits(0, 2, 0, 0, 0)));
        assertThat(describe()).isEqualTo("needs 3 slots, but the pool allows one submitter only 2");
    }

    @Test
    void reconsideringDoesNotRestartTheWait() {
        submit(ranks(4).waitMillis(5_000));
        now = 3_000;
        step(new Event.Reconsider(JOB, ranks(4).on("birch").waitMillis(5_000).build()));

        assertThat(tick()).singleElement().isInstanceOf(Effect.GaveUp.class);
        assertThat(now).isEqualTo(5_000);
        assertThat(step(new Event.Reconsider(JOB, ranks(1).build()))).isEmpty();
    }

    @Test
    void homeThatBecomesEligibleDuringTheCommitGetsRankZero() {
        roundTrip(submit(ranks(1).on("birch")));

        assertThat(step(new Event.Reconsider(JOB, ranks(1).build())))
                .contains(new Effect.Start(FIRST.next(), List.of(new Allotment(ASH.id(), 1, 1))));
    }

    @Test
    void jobThatMayNotWaitGivesUpAfterOneRoundAndReleasesItsHolds() {
        birch.step(new Event.Submit(new JobId("theirs"), ranks(1).on("birch").build()), now);
        roundTrip(submit(ranks(3).waitMillis(0)));
        List<Effect> effects = tick();

        assertThat(effects)
                .contains(new Effect.GaveUp(
                        JOB,
                        new WaitReason(
                                WaitReason.Kind.SLOTS_BUSY,
                                3,
                                2,
                                3,
                                3,
                                0,
                                null,
                                new Message.Blocker(new JobId("theirs"), new NodeId("birch"), 41, true))));
        assertThat(sent(effects)).singleElement().isInstanceOf(Message.Release.class);
        assertThat(now).isEqualTo(200);
    }

    @Test
    void turnsAwayJobsBeyondItsBound() {
        for (int i = 0; i < Bounds.JOBS; i++) step(new Event.Submit(new JobId("j" + i), ranks(4).build()));

        assertThat(submit(ranks(1)))
                .singleElement()
                .isInstanceOfSatisfying(
                        Effect.GaveUp.class,
                        gaveUp -> assertThat(gaveUp.reason().describe()).contains("1024 unfinished jobs"));
    }

    private static DemandBuilder ranks(int ranks) {
        return new DemandBuilder(ranks, DemandBuilder.ids("ash", "birch")).home("ash");
    }

    private String describe() {
        return toldAfterAMoment(JOB).describe();
    }

    /** A reason is told once it has lasted. */
    private WaitReason toldAfterAMoment(JobId job) {
        now += Timing.DEFAULT.retransmitMillis();
        step(new Event.Tick());
        return told.get(job);
    }

    private List<Effect> submit(DemandBuilder demand) {
        return step(new Event.Submit(JOB, demand.build()));
    }

    private List<Effect> step(Event event) {
        List<Effect> effects = ash.step(event, now);
        for (Effect effect : effects) {
            if (effect instanceof Effect.Waiting waiting) told.put(waiting.job(), waiting.reason());
        }
        return effects;
    }

    private List<Effect> tick() {
        now = ash.nextDeadlineMillis();
        return step(new Event.Tick());
    }

    private static List<Message> sent(List<Effect> effects) {
        return effects.stream()
                .filter(Effect.Send.class::isInstance)
                .map(effect -> ((Effect.Send) effect).message())
                .toList();
    }

    private static Message.Hold sentHold(List<Effect> effects) {
        return (Message.Hold) sent(effects).get(0);
    }

    private List<Message> answers(List<Effect> effects) {
        List<Message> answers = new ArrayList<>();
        for (Message request : sent(effects))
            answers.addAll(sent(birch.step(new Event.Received(ASH.id(), request), now)));
        return answers;
    }

    private List<Effect> roundTrip(List<Effect> effects) {
        List<Effect> next = new ArrayList<>();
        for (Message answer : answers(effects)) next.addAll(step(new Event.Received(BIRCH.id(), answer)));
        return next;
    }
}
