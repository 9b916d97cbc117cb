package potluck.core.reservation;

import java.util.Objects;

/**
 * What nodes send each other. A request states all that the submitter wants of a worker for one attempt, and a report
 * all that the worker gives, so the latest of each makes up for any that were lost.
 */
public sealed interface Message {
    /** The header of this request, or of the request that this report answers. */
    Header header();

    /**
     * Asks for up to {@code slots}, now or as they come free, and renews that wish.
     *
     * @param yielding the job wants to hear what it could have, but keeps nothing from other jobs
     * @param home the job's user sits at the worker's machine
     */
    record Hold(Header header, long stamp, int slots, boolean yielding, boolean home, Usage usage) implements Message {
        public Hold {
            Objects.requireNonNull(header, "header");
            Objects.requireNonNull(usage, "usage");
            Bounds.require("stamp", stamp, 1, Bounds.COUNTER);
            Bounds.require("slots", slots, 1, Bounds.NODE_SLOTS);
        }
    }

    /**
     * Turns a hold into a commit, and renews the commit.
     *
     * @param seenClockMillis the clock in the worker's latest report; the lease runs from then, so that a late
     *     renewal cannot stretch it
     */
    record Commit(Header header, Ticket ticket, int slots, Usage usage, long seenClockMillis) implements Message {
        public Commit {
            Objects.requireNonNull(header, "header");
            Objects.requireNonNull(ticket, "ticket");
            Objects.requireNonNull(usage, "usage");
            Bounds.require("slots", slots, 1, Bounds.NODE_SLOTS);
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
     */
    record Report(
            Header header,
            Ticket ticket,
            long version,
            State state,
            int slots,
            long leaseLeftMillis,
            String reason,
            Status worker)
            implements Message {
        public Report {
            Objects.requireNonNull(header, "header");
            Objects.requireNonNull(ticket, "ticket");
            Objects.requireNonNull(state, "state");
            Objects.requireNonNull(worker, "worker");
            Bounds.require("version", version, 1, Long.MAX_VALUE);
            Bounds.require("slots", slots, 0, Bounds.NODE_SLOTS);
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
        public Ticket {
            Bounds.require("ticket", number, 0, Long.MAX_VALUE);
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
     * @param spareSlots neither committed nor held
     * @param submitting the machine's own user has lately submitted a job
     */
    record Status(long counter, long clockMillis, int spareSlots, boolean submitting) {
        public Status {
            Bounds.require("counter", counter, 0, Bounds.COUNTER);
            Bounds.require("spareSlots", spareSlots, 0, Bounds.NODE_SLOTS);
        }
    }

    enum State {
        /** Queued, with as many slots as the report says. */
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
