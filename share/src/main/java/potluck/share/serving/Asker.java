package potluck.share.serving;

import potluck.core.Failure;
import potluck.core.workspace.Question;

/** The way from one worker's calls to the user. */
public interface Asker {
    enum Answer {
        ONCE,
        ALWAYS,
        /** It may read that one file, as software. */
        AS_SOFTWARE,
        NO,
        /** The work that asked is being stopped. */
        NONE
    }

    /** Blocks. {@code thread} is the worker's number for whoever waits. */
    Answer ask(Question question, long thread);

    /** A line for stderr, which is shown once in a job. */
    void warn(String line);

    /** The job cannot be right. This returns when its ranks have been told to end, so that none acts on a refusal. */
    void stop(Failure failure);
}
