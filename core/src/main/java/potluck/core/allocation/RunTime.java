package potluck.core.allocation;

import java.time.Duration;
import potluck.core.ExitStatus;
import potluck.core.Failure;
import potluck.core.Quantities;

/** How long one attempt may run. The user's limit counts from the launch. The policy's counts from the commit, as it does for the workers. */
final class RunTime {
    private final long ownMillis;
    private final long policyMillis;
    private final long policyEnd;
    private final long overtimeMillis;
    private long ownEnd = Long.MAX_VALUE;
    private long warnBeforeMillis;

    /** 0 is no limit. */
    RunTime(Work work, long policyMillis, long committedAt) {
        ownMillis = work.timeMillis();
        overtimeMillis = work.overtimeMillis();
        warnBeforeMillis = work.warningMillis();
        this.policyMillis = policyMillis;
        policyEnd = policyMillis == 0 ? Long.MAX_VALUE : committedAt + policyMillis;
    }

    void launch(long nowMillis) {
        if (ownMillis > 0) ownEnd = Math.min(ownEnd, nowMillis + ownMillis);
    }

    long endMillis() {
        return Math.min(ownEnd, policyEnd);
    }

    /** Between SIGTERM and SIGKILL at the end. The policy's limit is not stretched for it. */
    long graceMillis() {
        return Math.max(Work.GRACE_MILLIS, Math.min(overtimeMillis, policyEnd - endMillis()));
    }

    boolean isOwnLimitFirst() {
        return ownEnd <= policyEnd;
    }

    long warningMillis() {
        return warnBeforeMillis < 0 || endMillis() == Long.MAX_VALUE ? Long.MAX_VALUE : endMillis() - warnBeforeMillis;
    }

    /** True the first time that the warning is due. */
    boolean warnOnce(long nowMillis) {
        if (nowMillis < warningMillis()) return false;
        warnBeforeMillis = -1;
        return true;
    }

    Failure exceeded() {
        boolean own = isOwnLimitFirst();
        return new Failure(
                "the job ran out of time",
                (own ? "--time allows " : "the pool's policy allows ")
                        + Quantities.format(Duration.ofMillis(own ? ownMillis : policyMillis)),
                own
                        ? "raise --time, or use more ranks"
                        : "use more ranks, or ask the pool's owner to change `potluck policy`",
                ExitStatus.TIMED_OUT);
    }
}
