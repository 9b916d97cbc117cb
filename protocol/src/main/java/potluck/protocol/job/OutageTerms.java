package potluck.protocol.job;

import potluck.core.reservation.Limits;

/**
 * What a worker is to do when it, or the submitter, goes away.
 *
 * @param patienceMillis 0 for a job that is not patient
 * @param saveMillis how long the job wants to save itself before this node is taken back; 0 if it cannot
 * @param resumes whether its processes and files have outlived an agent, so that the order is for files that the worker has already
 */
public record OutageTerms(long patienceMillis, long saveMillis, boolean resumes) {
    public static final OutageTerms NONE = new OutageTerms(0, 0, false);

    public OutageTerms {
        if (patienceMillis < 0
                || patienceMillis > Limits.MAX_PATIENCE_MILLIS
                || saveMillis < 0
                || (resumes && patienceMillis == 0)) throw new IllegalArgumentException("not terms for an outage");
    }

    /** Whether its processes and files outlive either agent. */
    public boolean kept() {
        return patienceMillis > 0;
    }

    public OutageTerms resuming() {
        return new OutageTerms(patienceMillis, saveMillis, true);
    }
}
