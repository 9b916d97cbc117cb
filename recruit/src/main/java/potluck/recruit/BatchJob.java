package potluck.recruit;

/**
 * One recruit's job, as its batch system sees it.
 *
 * @param allocation the id under which it runs, where that differs from its place in the submission
 */
record BatchJob(Phase phase, String machine, String reason, String allocation) {
    static final BatchJob SUBMITTED = new BatchJob(Phase.WAITING, "", "", "");

    enum Phase {
        WAITING,
        RUNNING,
        /** It will not start unless somebody steps in. */
        HELD,
        ENDING,
        /** It is no longer in the queue. */
        GONE
    }
}
