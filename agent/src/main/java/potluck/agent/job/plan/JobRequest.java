package potluck.agent.job.plan;

import potluck.core.JobId;
import potluck.core.Text;
import potluck.protocol.local.Invocation;
import potluck.protocol.local.RunOptions;

/** A job as it was asked for. */
public record JobRequest(JobId id, RunOptions options, Invocation invocation) {
    private static final int MAX_PROGRAM_SHOWN = 120;

    public String user() {
        return Text.printable(invocation.environment().getOrDefault("USER", System.getProperty("user.name")));
    }

    /** For every member to see. Arguments may be secret, so they travel only to the job's own nodes. */
    public String shownProgram() {
        String program = Text.printable(options.command.get(0));
        // The end of a long path names the program.
        if (program.length() <= MAX_PROGRAM_SHOWN) return program;
        return "..." + program.substring(program.length() - MAX_PROGRAM_SHOWN + 3);
    }

    int umask() {
        return invocation.umask();
    }

    long stackBytes() {
        return invocation.stackBytes();
    }
}
