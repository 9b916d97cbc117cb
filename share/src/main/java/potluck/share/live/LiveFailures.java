package potluck.share.live;

import potluck.core.Failure;
import potluck.protocol.files.Errno;

/** Why a live mount stops its job. Each is something that a rank's own call could not be trusted to tell. */
final class LiveFailures {
    private LiveFailures() {}

    /** A write failed after the rank was told that it had not. */
    static Failure lostWrite(Inode file, int errno) {
        if (errno == Errno.EILSEQ)
            return Failure.cannot(
                    "what ranks appended to /" + file.path() + " is mixed up",
                    "a write of more than 256 KiB travels in pieces, and another rank's write has landed between them",
                    "hold a lock (flock or fcntl) around each such write, or give each rank a file of its own");
        String problem = "some of what a rank wrote to /" + file.path() + " is lost";
        return errno == Errno.ETIME
                ? Failure.cannot(
                        problem,
                        "the node was out of reach for so long that another program was let into the file first",
                        "run the job again, and do not open its files while a node is away")
                : Failure.cannot(problem, Errno.describe(errno), "make room for the file, and run the job again");
    }

    static Failure sharedMapping(Inode file) {
        return Failure.cannot(
                "ranks on several nodes use /" + file.path() + " as shared memory",
                "a mapped file is not shared from moment to moment between machines, so they would lose each other's changes",
                file.name.endsWith("-shm")
                        ? "take the SQLite database out of WAL mode with `PRAGMA journal_mode=DELETE`, or use it from one node only"
                        : "hold a lock (flock or fcntl) around each use of the mapping, or use it from one node only");
    }
}
