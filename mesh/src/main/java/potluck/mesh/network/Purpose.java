package potluck.mesh.network;

/** What a {@link Link} is for. The code is the kind of its first frame. */
public enum Purpose {
    /** A first meeting, by address. */
    GREETING('G'),
    /** JGroups' messages. */
    MESSAGES('M'),
    /** One job at a time: its launch, streams and results. */
    JOB('J'),
    /** What a job's ranks on one worker print. */
    JOB_OUTPUT('O'),
    /** The files that they wrote. */
    JOB_RESULTS('R'),
    /** Pieces of files. */
    STAGING('S');

    final char code;

    Purpose(char code) {
        this.code = code;
    }
}
