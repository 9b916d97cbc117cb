package potluck.agent.api;

import potluck.core.JobId;
import org.jspecify.annotations.Nullable;

/** A job that another node ran here. Times are milliseconds since 1970. */
public record Guest(JobId job, String submitter, String user, String command, int ranks, long started, @Nullable Long ended) {}
