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
    private long ownEnd = Long.MAX_VALUE;

    /** 0 is no limit. */
    RunTime(long ownMillis, long policyMillis, long committedAt) {
        this.ownMillis = ownMillis;
        this.policyMillis = policyMillis;
        policyEnd = policyMillis == 0 ? Long.MAX_VALUE : committedAt + policyMillis;
    }

    void launch(long nowMillis) {
        if (ownMillis > 0) ownEnd = Math.min(ownEnd, nowMillis + ownMillis);
    }

    long endMillis() {
        return Math.min(ownEnd, policyEnd);
    }

    Failure exceeded() {
        boolean own = ownEnd <= policyEnd;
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
