package potluck.handover.link;

import java.time.Duration;
import potluck.node.process.Sandbox;
import potluck.platform.state.JobDirectories;

/** What all three sides count on. */
public final class HandOverTerms {
    /** How long a taker keeps a submitter's files after it has last heard from it, and its last job has ended. */
    public static final Duration KEPT_FOR = JobDirectories.ONLY_COPY_LIFETIME;

    /** The problem of the failure which says that a taker has nothing of this submitter's. */
    public static final String GONE = "the job is no longer on the node that took it";

    /** In a deputy's sandbox, the directory of the taker's socket. A deputy dials that, since a socket of its own could be a link to any other. */
    public static final String DOOR = Sandbox.ROOT + "/door";

    /** In a deputy's record of a job: the paths that its ranks have missed, each with a zero byte after it. */
    public static final String MISSED = "missed";

    /** Stands there for all further paths. */
    public static final String TOO_MANY = "...";

    private HandOverTerms() {}
}
