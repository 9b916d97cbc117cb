package potluck.protocol.local;

import org.jspecify.annotations.Nullable;
import potluck.core.JobId;

/** A job that another node ran here. Times are milliseconds since 1970. */
public record Guest(
        JobId job,
        String submitter,
        String user,
        String command,
        int ranks,
        long started,
        @Nullable Long ended) {}
