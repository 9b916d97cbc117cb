package potluck.mesh.network;

import potluck.protocol.peer.CircuitFrame;

/** What a stream is for. */
public enum Purpose {
    /** One message that is too long for a frame. */
    LONG_MESSAGE('M', CircuitFrame.MAX_CREDIT / 4),
    /** One job at a time: its launch, streams and results. */
    JOB('J', CircuitFrame.MAX_CREDIT / 4),
    /** What a job's ranks on one worker print. */
    JOB_OUTPUT('O', CircuitFrame.MAX_CREDIT / 4),
    /** A command of {@code potluck exec} beside them. */
    JOB_VISIT('V', CircuitFrame.MAX_CREDIT / 4),
    /** A command of a script that runs on a worker, such as its {@code srun}. */
    SCRIPT_COMMAND('C', CircuitFrame.MAX_CREDIT / 4),

    /** The files that they wrote. */
    JOB_RESULTS('R', CircuitFrame.MAX_CREDIT),
    /** The same, after their attempt is over. */
    LATE_RESULTS('K', CircuitFrame.MAX_CREDIT),
    /** A look into a job that its submitter shows to the peer. */
    SHOWN_JOB('N', CircuitFrame.MAX_CREDIT / 4),
    /** Jobs that the peer hands to this node, with their files and results. */
    HAND_OVER('T', CircuitFrame.MAX_CREDIT),

    /** Pieces of a job's files and software. */
    PIECES('S', CircuitFrame.MAX_CREDIT),
    /** A worker's calls on a live directory. */
    WORKSPACE('F', CircuitFrame.MAX_CREDIT),
    /** A worker's calls for the listings and hashes of the submitter's software. */
    SOFTWARE('W', CircuitFrame.MAX_CREDIT),
    /** The IP packets of one job's overlay network, one way. */
    PACKETS('P', CircuitFrame.MAX_CREDIT),
    /** A link to another member, for the peer to carry. */
    RELAY('L', CircuitFrame.MAX_CREDIT),
    /** A link from another member, which this node carries. */
    RELAYED('D', CircuitFrame.MAX_CREDIT),
    /** What two members tell each other to punch a hole. */
    PUNCH('H', CircuitFrame.MAX_CREDIT / 64);

    final char code;

    /** How many bytes may wait for the reader. */
    final int credit;

    Purpose(char code, int credit) {
        this.code = code;
        this.credit = credit;
    }
}
