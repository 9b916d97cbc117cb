package potluck.agent.worker;

/** The frames of a job's link. When a job is done, the link can serve the next. */
public final class JobWire {
    /** To the worker: an {@link Order}. */
    public static final char ORDER = 'P';

    /** To the worker: a script that starts the launcher's daemon. */
    public static final char EXECUTE = 'X';

    /** To the worker: input for rank 0, empty at its end. The next is sent after {@link #STDIN_TAKEN}. */
    public static final char STDIN = '0';

    /** To the worker: end the processes, at once if the text is 0 and otherwise within a second, then send the results. */
    public static final char END = 'E';

    /** From the worker: bytes fetched and bytes to fetch, with a space between. */
    public static final char PROGRESS = 'g';

    /** From the worker: how it has the files, nfs or staged, a space, and the bytes that it fetched. */
    public static final char READY = 'y';

    /** From the worker: a {@code Failure}. */
    public static final char FAILED = 'f';

    /** From the worker, each after a rank of four bytes. */
    public static final char STDOUT = '1';

    public static final char STDERR = '2';

    /** From the worker: a rank. */
    public static final char RANK_STARTED = 's';

    /** From the worker: a rank, a space and its status. */
    public static final char RANK_ENDED = 'e';

    /** From the worker: a {@code Supervised.Ending}. */
    public static final char DAEMON_ENDED = 'd';

    public static final char STDIN_TAKEN = 'a';

    /** From the worker: a part of the stream of results. */
    public static final char RESULTS = 'r';

    /** From the worker: why its agent is stopping. */
    public static final char LEAVING = 'l';

    /** From the worker, every second. */
    public static final char ALIVE = 'k';

    /** From the worker, last. */
    public static final char DONE = 'z';

    /** The variable under which a worker's scripts find the job's bundles and its work directory. */
    public static final String ROOT_VARIABLE = "POTLUCK_ROOT";

    /** The variable with a free port for the launcher or its daemon. */
    public static final String PORT_VARIABLE = "POTLUCK_PORT";

    private JobWire() {}
}
