package potluck.core.reservation;

import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import potluck.core.JobId;

/** How long a job has waited and why: decides when to tell its user, and when to give up. */
final class Wait {
    private final Submitter submitter;
    private final JobId job;
    private long sinceMillis;
    private long tellAtMillis = Long.MAX_VALUE;

    private @Nullable WaitReason told;

    Wait(Submitter submitter, JobId job, long nowMillis) {
        this.submitter = submitter;
        this.job = job;
        this.sinceMillis = nowMillis;
    }

    void restart() {
        sinceMillis = submitter.nowMillis();
    }

    /** @param certain no answer that is on its way can change the reason */
    void explain(WaitReason newReason, boolean certain) {
        if (newReason.equals(told)) {
            tellAtMillis = Long.MAX_VALUE;
            return;
        }
        tellAtMillis = Math.min(
                tellAtMillis, submitter.nowMillis() + submitter.timing().retransmitMillis());
        if (certain || submitter.alarm().reached(tellAtMillis)) {
            told = newReason;
            tellAtMillis = Long.MAX_VALUE;
            submitter.outbox().emit(new Effect.Waiting(job, newReason));
        }
    }

    /** @param settled whether the round of asking that may yet start the job is over */
    boolean isOver(long waitMillis, BooleanSupplier settled) {
        if (waitMillis < 0 || !submitter.alarm().reached(sinceMillis + waitMillis)) return false;
        return settled.getAsBoolean()
                || submitter
                        .alarm()
                        .reached(sinceMillis
                                + waitMillis
                                + 2 * submitter.timing().renewMillis());
    }
}
