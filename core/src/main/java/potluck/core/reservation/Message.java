package potluck.core.reservation;

import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import potluck.core.JobId;
import potluck.core.NodeId;

/**
 * What nodes send each other. A request states all that the submitter wants of a worker for one attempt, and a report
 * all that the worker gives, so the latest of each makes up for any that were lost.
 */
public sealed interface Message {
    /** The header of this request, or of the request that this report answers. */
    Header header();

    /**
     * Asks for up to what the job needs here, now or as it comes free, and renews that wish.
     *
     * @param keeps how much of that later jobs must leave it; of the rest it only wants to hear
     * @param outOfTurn an earlier job of its submitter has the turn, so it comes last whatever its stamp
     * @param home the job's user sits at the worker's machine
     * @param loan null while the job neither yields nor can tell when it will start
     * @param waitedMillis jobs that have run for longer count as earlier than this one, whatever their stamps
     */
    record Hold(
            Header header,
            long stamp,
            Need need,
            ResourceVector keeps,
            boolean outOfTurn,
            boolean home,
            Usage usage,
            @Nullable Loan loan,
            long waitedMillis)
            implements Message {
        public Hold {
            keeps.requireWithinOneNode();
            Bounds.require("waitedMillis", waitedMillis, 0, Bounds.DURATION_MILLIS);
            Objects.requireNonNull(header, "header");
            Objects.requireNonNull(need, "need");
            Objects.requireNonNull(keeps, "keeps");
            Objects.requireNonNull(usage, "usage");
            Bounds.require("stamp", stamp, 1, Bounds.COUNTER);
        }
    }

    /**
     * Turns a hold into a commit, and renews the commit.
     *
     * @param seenClockMillis the clock in the worker's latest report; the lease runs from then, so that a late
     *     renewal cannot stretch it
     * @param ticket {@link Ticket#UNKNOWN} from a submitter that has restarted, which only renews
     * @param patienceMillis lengthens the lease, as far as the policy allows
     */
    record Commit(
            Header header,
            Ticket ticket,
            ResourceVector resources,
            Usage usage,
            long seenClockMillis,
            long patienceMillis)
            implements Message {
        public Commit {
            resources.requireWithinOneNode();
            Bounds.require("patienceMillis", patienceMillis, 0, Limits.MAX_PATIENCE_MILLIS);
            Objects.requireNonNull(header, "header");
            Objects.requireNonNull(ticket, "ticket");
            Objects.requireNonNull(usage, "usage");
            Bounds.require("slots", resources.slots(), 1, Bounds.NODE_SLOTS);
        }
    }

    record Release(Header header) implements Message {
        public Release {
            Objects.requireNonNull(header, "header");
        }
    }

    /**
     * The answer to a request, and sent again unasked whenever it changes.
     *
     * @param version orders the reports of one incarnation of the worker
     * @param reason why the reservation is refused or has ended, or empty
     * @param forecast what a hold will have without borrowing, soonest first, as far as time limits tell
     * @param wanted another submitter's job has lacked something at this node since the commit
     * @param obstruction what keeps a hold from having all that it asks for, if a job does
     */
    record Report(
            Header header,
            Ticket ticket,
            long version,
            State state,
            ResourceVector resources,
            long leaseLeftMillis,
            String reason,
            List<Prospect> forecast,
            boolean wanted,
            @Nullable Obstruction obstruction,
            Status worker)
            implements Message {
        public Report {
            resources.requireWithinOneNode();
            Objects.requireNonNull(header, "header");
            Objects.requireNonNull(ticket, "ticket");
            Objects.requireNonNull(state, "state");
            Objects.requireNonNull(worker, "worker");
            Bounds.require("version", version, 1, Long.MAX_VALUE);
            Objects.requireNonNull(resources, "resources");
            Bounds.require("length of forecast", forecast.size(), 0, Bounds.FORECAST_ENTRIES);
            forecast = List.copyOf(forecast);
            Bounds.require("leaseLeftMillis", leaseLeftMillis, 0, Bounds.DURATION_MILLIS);
            Bounds.require("length of reason", reason.length(), 0, Bounds.REASON_CHARS);
        }
    }

    /**
     * Says which request this is.
     *
     * @param incarnation the submitter's
     * @param sequence orders the requests of that incarnation
     * @param sentAtMillis the submitter's clock, which means something only when it comes back in a report
     */
    record Header(Attempt attempt, long incarnation, long sequence, long sentAtMillis) {
        public Header {
            Objects.requireNonNull(attempt, "attempt");
            Bounds.require("sequence", sequence, 1, Long.MAX_VALUE);
        }
    }

    /** Names one reservation of one incarnation of a worker, and never another. Number 0 names none. */
    record Ticket(long incarnation, long number) {
        static final Ticket UNKNOWN = new Ticket(0, 0);

        public Ticket {
            Bounds.require("ticket", number, 0, Long.MAX_VALUE);
        }
    }

    /**
     * What a job asks of one node.
     *
     * @param wholeNode the slots are meant to be all that the node lends
     * @param runMillis the job's time limit, or 0
     */
    record Need(ResourceVector resources, boolean wholeNode, long runMillis) {
        public Need {
            resources.requireWithinOneNode();
            Bounds.require("slots", resources.slots(), 1, Bounds.NODE_SLOTS);
            Bounds.require("runMillis", runMillis, 0, Bounds.DURATION_MILLIS);
        }
    }

    /**
     * A waiting job does not expect to start before {@code untilClockMillis}, so jobs that will have ended by then may
     * use this much of its hold.
     *
     * @param ticket of the hold, which shows whose clock is meant
     * @param resources no more than the job has heard of, so that it has the first pick of what comes free
     * @param untilClockMillis {@link #OPEN} from a job that yields
     */
    record Loan(Ticket ticket, ResourceVector resources, long untilClockMillis) {
        /** Any job may borrow, even one without a time limit. */
        static final long OPEN = Long.MAX_VALUE;

        public Loan {
            resources.requireWithinOneNode();
            Objects.requireNonNull(ticket, "ticket");
            Objects.requireNonNull(resources, "resources");
        }
    }

    /**
     * Why a hold has less than it asks for.
     *
     * @param leftByEarlier what the hold could have if every later job were gone
     */
    record Obstruction(Blocker blocker, ResourceVector leftByEarlier) {
        public Obstruction {
            leftByEarlier.requireWithinOneNode();
            Objects.requireNonNull(blocker, "blocker");
            Objects.requireNonNull(leftByEarlier, "leftByEarlier");
        }
    }

    /** A job that runs on slots that another wants, or that keeps them while it waits. */
    record Blocker(JobId job, NodeId submitter, long stamp, boolean running) {
        /** Idle slots puzzle a user most, so a job that waits comes first. Then comes the oldest. */
        static final Comparator<Blocker> BY_BLAME = Comparator.comparing(Blocker::running)
                .thenComparingLong(Blocker::stamp)
                .thenComparing(Blocker::job);

        public Blocker {
            Objects.requireNonNull(job, "job");
            Objects.requireNonNull(submitter, "submitter");
        }
    }

    /** All that a hold is expected to have, {@code inMillis} after the report. */
    record Prospect(long inMillis, ResourceVector resources) {
        public Prospect {
            resources.requireWithinOneNode();
            Bounds.require("inMillis", inMillis, 0, Bounds.DURATION_MILLIS);
            Objects.requireNonNull(resources, "resources");
        }
    }

    /** What a worker checks against the policy: the job's ranks, and its submitter's slots in the pool with it. */
    record Usage(int ranks, int submitterSlots) {
        public Usage {
            Bounds.require("ranks", ranks, 1, Integer.MAX_VALUE);
            Bounds.require("submitterSlots", submitterSlots, 1, Integer.MAX_VALUE);
        }
    }

    /**
     * How the worker is doing, whatever the request.
     *
     * @param spare neither committed nor held
     * @param submitting the machine's own user has lately submitted a job
     */
    record Status(long counter, long clockMillis, ResourceVector spare, boolean submitting) {
        public Status {
            spare.requireWithinOneNode();
            Bounds.require("counter", counter, 0, Bounds.COUNTER);
            Objects.requireNonNull(spare, "spare");
        }
    }

    enum State {
        /** Queued, with as much as the report says. */
        HOLDING,
        /** Queued, but given nothing while the node is paused or its policy forbids the job. */
        REFUSED,
        COMMITTED,
        /** The commit is over, and its processes are being ended. */
        ENDING,
        /** No slot and no process is left. */
        GONE
    }
}
