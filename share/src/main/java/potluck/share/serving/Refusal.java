package potluck.share.serving;

import org.jspecify.annotations.Nullable;
import potluck.core.workspace.Access;
import potluck.core.workspace.Subject;

/** Ends a worker's call early: with an error for the rank, or with a question after which the call is made anew. */
final class Refusal extends Exception {
    record Wish(Access access, Subject subject, boolean isDirectory) {}

    final int errno;
    final transient @Nullable Wish wish;

    Refusal(int errno) {
        this(errno, null);
    }

    Refusal(int errno, @Nullable Wish wish) {
        super(null, null, false, false);
        this.errno = errno;
        this.wish = wish;
    }
}
