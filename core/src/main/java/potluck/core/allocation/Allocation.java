package potluck.core.allocation;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import potluck.core.ExitStatus;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.core.NodeId;
import potluck.core.reservation.Event;

/**
 * One job, from its request for slots to its outcome, through as many attempts as it needs. Each attempt has its own
 * leases, network and workspace, and holds them while {@link InnerStep}s do the job's work from its beginning.
 */
public final class Allocation implements Lifecycle {
    private static final int MAX_OBSTRUCTED_ATTEMPTS = 64;

    public static final int MAX_MOVES = 100;

    /** Whatever kind {@code work} is, the allocation only holds slots for it. */
    public record Terms(JobId job, NodeId submitter, int retries, Work work) {
        public Terms {
            work = work.holding();
        }
    }

    private final Terms terms;
    private final Candidates candidates;

    private final List<AllocationEffect> effects = new ArrayList<>();
    private @Nullable AllocationAttempt current;
    private @Nullable Outcome stop;
    private int retriesLeft;
    private int obstructions;
    private int moves;
    private long runningMillis = -1;
    private boolean begun;
    private boolean inputSpent;
    private boolean released;
    private boolean ended;

    public Allocation(Terms terms, Candidates candidates) {
        this.terms = terms;
        this.candidates = candidates;
        retriesLeft = terms.retries();
    }

    @Override
    public List<AllocationEffect> step(AllocationEvent event, long nowMillis) {
        if (ended) return List.of();
        apply(event, nowMillis);
        advance(nowMillis);
        List<AllocationEffect> due = List.copyOf(effects);
        effects.clear();
        return due;
    }

    @Override
    public long nextDeadlineMillis() {
        return current == null ? Long.MAX_VALUE : current.nextDeadlineMillis();
    }

    /** Whether it is looking for slots. */
    public boolean isWaiting() {
        return !ended && current == null && begun;
    }

    private void apply(AllocationEvent event, long nowMillis) {
        if (event instanceof AllocationEvent.Begin) {
            if (!begun) reserve(new Event.Submit(terms.job(), candidates.demand()));
            begun = true;
        } else if (event instanceof AllocationEvent.TakeUp earlier) {
            takeUp(earlier);
        } else if (event instanceof AllocationEvent.PoolChanged) {
            if (isWaiting()) reserve(new Event.Reconsider(terms.job(), candidates.demand()));
        } else if (event instanceof AllocationEvent.Reserved reserved) {
            if (isWaiting()) begin(reserved, nowMillis);
        } else if (event instanceof AllocationEvent.During during) {
            if (current != null && current.attempt().equals(during.attempt())) current.apply(during.event(), nowMillis);
        } else if (event instanceof AllocationEvent.InputSpent) {
            inputSpent = true;
        } else if (event instanceof AllocationEvent.Signal signal) {
            if (current != null) current.signal(signal.number());
        } else if (event instanceof AllocationEvent.Stop request) {
            if (stop != null) return;
            stop = request.outcome();
            if (current == null) end(request.outcome());
            else current.stop(request);
        } else if (!(event instanceof AllocationEvent.Tick)) {
            throw new AssertionError("unhandled event: " + event);
        }
    }

    private void takeUp(AllocationEvent.TakeUp earlier) {
        begun = true;
        runningMillis = earlier.runningMillis();
        reserve(new Event.TakeUp(earlier.attempt(), earlier.allotments(), candidates.demand()));
        if (runningMillis < 0 && !earlier.allotments().isEmpty())
            reserve(new Event.Retry(terms.job(), candidates.demand(), false));
    }

    private void begin(AllocationEvent.Reserved reserved, long nowMillis) {
        if (reserved.ranks().machines().isEmpty()) {
            requeue(false);
            return;
        }
        current = new AllocationAttempt(reserved, terms.work(), runningMillis, nowMillis, effects::add);
        runningMillis = -1;
        effects.add(new AllocationEffect.Prepare(reserved.attempt()));
    }

    private void advance(long nowMillis) {
        AllocationAttempt attempt = current;
        if (attempt == null) return;
        AttemptResult result = attempt.advance(nowMillis, retriesLeft > 0 && !inputSpent);
        // Slots must not wait for a reader of the output. A job that may run again keeps them, and with them its place.
        if (attempt.isDoneWithSlots() && ((retriesLeft == 0 && !attempt.moves()) || attempt.isFinal())) release();
        if (result == null) return;

        current = null;
        effects.add(new AllocationEffect.Close(attempt.failedToLaunch()));
        if (result instanceof AttemptResult.Final last) end(last.outcome());
        else if (result instanceof AttemptResult.Obstructed obstructed) avoid(obstructed.obstacles());
        else if (result instanceof AttemptResult.Moved moved) move(moved);
        else retry(doubtOwnNetwork((AttemptResult.Lost) result));
    }

    /** Leaves the nodes out, and ends the job if it cannot do without them. */
    private void avoid(List<Obstacle> obstacles) {
        Obstacle first = obstacles.stream()
                .filter(each -> each.node().equals(terms.submitter()))
                .findFirst()
                .orElse(obstacles.get(0));
        obstacles.forEach(obstacle -> candidates.leaveOut(obstacle.node(), obstacle.failure()));
        boolean othersCanServe = candidates.othersCanServe();
        boolean mayWait = first.failure().status() == ExitStatus.TRY_AGAIN && retriesLeft > 0 && !othersCanServe;
        if (mayWait) retriesLeft--;
        boolean hopeless = first.node().equals(terms.submitter())
                || ++obstructions > MAX_OBSTRUCTED_ATTEMPTS
                || (!mayWait && !othersCanServe);
        for (Obstacle obstacle : obstacles) {
            if (hopeless && obstacle.equals(first)) continue;
            effects.add(new AllocationEffect.Inform(
                    "leaving out " + obstacle.name() + ": " + inOneLine(obstacle.failure())));
        }
        if (hopeless) end(Outcome.failed(first.failure()));
        else requeue(false);
    }

    /** To a submitter whose own cable is pulled, every worker seems lost. */
    private AttemptResult.Lost doubtOwnNetwork(AttemptResult.Lost lost) {
        int silent = candidates.machinesOutOfReach();
        if (silent == 0 || lost.node().equals(terms.submitter())) return lost;
        Failure said = lost.failure();
        if (silent == 1)
            return new AttemptResult.Lost(
                    lost.node(),
                    Failure.tryAgain(
                            said.problem(),
                            said.cause() + "; it may also be this machine that has lost its network",
                            said.remedy()));
        return new AttemptResult.Lost(
                terms.submitter(),
                Failure.tryAgain(
                        "this machine lost its network",
                        "none of the pool's " + silent + " other machines could be reached from here",
                        "check its cable or Wi-Fi, then " + said.remedy()));
    }

    private void move(AttemptResult.Moved moved) {
        if (inputSpent || ++moves > MAX_MOVES) {
            effects.add(new AllocationEffect.Warn("not running it again, since "
                    + (inputSpent
                            ? "the job has read more of stdin than can be given to it twice"
                            : "it has moved " + MAX_MOVES + " times")));
            end(Outcome.failed(moved.why()));
            return;
        }
        if (!moved.from().equals(terms.submitter())) candidates.leaveOut(moved.from(), moved.why());
        effects.add(new AllocationEffect.Inform(inOneLine(moved.why()) + "; running the job again"));
        requeue(moved.ran());
    }

    private void retry(AttemptResult.Lost lost) {
        if (retriesLeft > 0 && inputSpent)
            effects.add(new AllocationEffect.Warn(
                    "not trying again, since the job has read more of stdin than can be given to it twice"));
        if (retriesLeft == 0 || inputSpent) {
            end(Outcome.failed(lost.failure()));
            return;
        }
        retriesLeft--;
        if (!lost.node().equals(terms.submitter())) candidates.leaveOut(lost.node(), lost.failure());
        effects.add(new AllocationEffect.Inform(inOneLine(lost.failure()) + "; running the job again"));
        requeue(true);
    }

    private static String inOneLine(Failure failure) {
        return failure.problem() + " (" + failure.cause() + ")";
    }

    private void requeue(boolean ran) {
        effects.add(new AllocationEffect.Requeued(ran));
        reserve(new Event.Retry(terms.job(), candidates.demand(), !ran));
    }

    private void release() {
        if (!released) reserve(new Event.Finish(terms.job()));
        released = true;
    }

    private void end(Outcome outcome) {
        release();
        ended = true;
        effects.add(new AllocationEffect.Ended(outcome));
    }

    private void reserve(Event event) {
        effects.add(new AllocationEffect.Reserve(event));
    }
}
