package potluck.coordinator.attempt;

import potluck.core.allocation.Work;
import potluck.protocol.job.OutageTerms;

/**
 * What one allocation does about outages.
 *
 * @param patienceMillis 0 if it is not patient
 * @param saveMillis how long it wants to save itself before a node is taken back; 0 if it cannot
 */
record Survival(long patienceMillis, long saveMillis) {
    static Survival of(Work work, long patienceMillis) {
        return new Survival(patienceMillis, work.moves() ? Math.max(1, work.warningMillis()) : 0);
    }

    /** Whether its processes outlive an agent. */
    boolean isKept() {
        return terms().kept();
    }

    OutageTerms terms() {
        return new OutageTerms(patienceMillis, saveMillis, false);
    }
}
