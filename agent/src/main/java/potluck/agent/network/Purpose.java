package potluck.agent.network;

/** What a {@link Link} is for. The code is the kind of its first frame. */
public enum Purpose {
    /** A first meeting, by address. */
    GREETING('G'),
    /** JGroups' messages. */
    MESSAGES('M'),
    /** One job at a time: its launch, streams and results. */
    JOB('J'),
    /** Pieces of files. */
    STAGING('S');

    final char code;

    Purpose(char code) {
        this.code = code;
    }
}
