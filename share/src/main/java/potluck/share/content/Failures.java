package potluck.share.content;

import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import potluck.core.ExitStatus;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.platform.FullDisk;

/** Puts the file system's errors into the user's words. */
public final class Failures {
    private Failures() {}

    /** A failure to do {@code problem} while writing beneath {@code directory}. */
    public static FailureException writing(String problem, Path directory, IOException error) {
        if (Thread.currentThread().isInterrupted()) {
            return new Failure(problem, "the job was cancelled", "submit it again", ExitStatus.INTERRUPTED).exception();
        }
        String cause = describe(error);
        if (isFullDisk(error)) {
            return Failure.cannot(
                            problem,
                            "the disk that holds " + directory + " is full (" + cause + ")",
                            "free some space there, or run a job with smaller files")
                    .exception();
        }
        return Failure.cannot(
                        problem,
                        cause,
                        "check that the agent's user can write to " + directory + ", and has quota left there")
                .exception();
    }

    /** Whether a write found the disk full, or a check before it did. */
    public static boolean isFullDisk(Throwable error) {
        for (Throwable cause = error; cause != null; cause = cause.getCause()) {
            if (cause instanceof NoRoomException) return true;
        }
        return FullDisk.caused(error);
    }

    public static FailureException otherVersion(String what, int theirs, int ours) {
        return Failure.cannot(
                        "cannot read " + what,
                        "it has format " + theirs + ", and this node reads format " + ours,
                        theirs > ours ? "upgrade potluck on this node" : "upgrade potluck on the node that sent it")
                .exception();
    }

    /** The JDK gives the commonest errors a type and leaves their reason out of the message. */
    public static String describe(Exception error) {
        String message = error.getMessage();
        if (error instanceof NoSuchFileException) return message + ": no such file or directory";
        if (error instanceof AccessDeniedException) return message + ": permission denied";
        if (error instanceof FileAlreadyExistsException) return message + ": it already exists";
        if (message != null) return message;
        return error instanceof EOFException
                ? "the connection was closed"
                : error.getClass().getSimpleName();
    }

    /** File streams ignore interrupts, so long loops ask. */
    public static void stopIfInterrupted() throws InterruptedIOException {
        if (Thread.currentThread().isInterrupted()) throw interrupted();
    }

    /** Sets the thread's flag again, which is how {@link #writing} tells a cancelled job from a fault. */
    public static InterruptedIOException interrupted() {
        Thread.currentThread().interrupt();
        return new InterruptedIOException("interrupted");
    }
}
