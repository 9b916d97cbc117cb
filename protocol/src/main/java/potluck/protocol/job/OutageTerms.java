package potluck.protocol.job;

import potluck.core.reservation.Limits;

/**
 * What a worker is to do when it, or the submitter, goes away.
 *
 * @param patienceMillis 0 for a job that is not patient
 * @param saveMillis how long the job wants to save itself before this node is taken back; 0 if it cannot
 * @param kept whether its processes outlive either agent
 * @param framesHad negative unless the order is for processes that run already: how much output the submitter has
 */
public record OutageTerms(long patienceMillis, long saveMillis, boolean kept, long framesHad) {
    public static final OutageTerms NONE = new OutageTerms(0, 0, false, -1);

    public OutageTerms {
        if (patienceMillis < 0
                || patienceMillis > Limits.MAX_PATIENCE_MILLIS
                || saveMillis < 0
                || (framesHad >= 0 && !kept)) throw new IllegalArgumentException("not terms for an outage");
    }

    public boolean resumes() {
        return framesHad >= 0;
    }

    public OutageTerms resumingAfter(long frames) {
        return new OutageTerms(patienceMillis, saveMillis, kept, frames);
    }
}
