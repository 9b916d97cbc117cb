package potluck.platform;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import potluck.core.Failure;
import potluck.core.FailureException;

/** Puts an exception into words for the "cause" line of a failure. */
public final class Causes {
    private Causes() {}

    public static String of(Throwable error) {
        if (error instanceof FailureException e) return e.failure().cause();
        if (error instanceof AccessDeniedException e) return e.getFile() + ": permission denied";
        if (error instanceof NoSuchFileException e) return e.getFile() + ": no such file or directory";
        if (error instanceof FileAlreadyExistsException e) return e.getFile() + " is in the way";
        Throwable inner = error.getCause();
        boolean wrapper = error instanceof ExecutionException
                || error instanceof CompletionException
                || error instanceof UncheckedIOException;
        if (wrapper && inner != null) return of(inner);
        String message = error.getMessage();
        return message == null ? error.getClass().getSimpleName() : message;
    }

    /** The failure that {@code error} carries, or else one that names {@code problem}. */
    public static Failure asFailure(String problem, Throwable error) {
        for (Throwable link = error; link != null; link = link.getCause()) {
            if (link instanceof FailureException e) return e.failure();
        }
        String cause = of(error);
        boolean full = FullDisk.caused(error);
        return Failure.cannot(
                problem,
                cause,
                full ? "free some disk space" : "try again; if it persists, see the agent's log (agent.log)");
    }

    /** Whether {@code error} is a fault of potluck's own, and so belongs in the log with its stack. */
    public static boolean isBug(Throwable error) {
        Throwable inner = error.getCause();
        if ((error instanceof CompletionException || error instanceof ExecutionException) && inner != null)
            return isBug(inner);
        return !(error instanceof FailureException
                || error instanceof IOException
                || error instanceof UncheckedIOException
                || error instanceof InterruptedException
                || error instanceof CancellationException);
    }
}
