package potluck.core.job;

/** The entries of a job's journal that decide what a later agent does with it. */
public enum Milestone {
    LAUNCHED,
    RANKS_ENDED,
    /** It waits for slots again, or for its agent. */
    REQUEUED,
    /** Its agent had ended under it, and it starts again. */
    CAME_BACK;

    /** Whether a journal that lacked it could have the job run twice, and so would be worse than none. */
    public boolean isVital() {
        return this == LAUNCHED || this == RANKS_ENDED;
    }
}
