package potluck.agent.job.plan;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import potluck.agent.mpi.Scripts;
import potluck.platform.RawPaths;
import potluck.protocol.local.RunOptions;

/** What a job will do otherwise than its user may think, since it does not run on one machine under one {@code mpiexec}. */
public final class Surprises {
    private Surprises() {}

    /** Each is a line for stderr, with what to do about it. */
    public static List<String> of(Submission submission, Layout layout) {
        List<String> lines = new ArrayList<>();
        RunOptions options = submission.request().options();
        if (namesSecondProgram(options.command))
            lines.add("warning: ':' and what follows it are arguments of " + options.command.get(0)
                    + ", since a job runs one program; to run several, start a script that chooses by $POTLUCK_RANK");
        if (layout.remoteHosts().isEmpty()) return lines;

        Path interpreter = submission.inspection().program().interpreter();
        if (interpreter != null && !Scripts.isSystems(interpreter)) {
            lines.add("warning: ranks on other nodes run those nodes' own "
                    + submission.interpreter().orElseThrow() + ", not " + RawPaths.text(interpreter)
                    + ", so its version and packages may differ; to be sure of yours, add --on "
                    + layout.self().name());
        }
        if (layout.hosts().size() > 1
                && !options.sharedDir
                && submission.inspection().writesWithMpiIo()) {
            lines.add(
                    "warning: the program can write files with MPI-IO, but each node has its own copy of the directory,"
                            + " so a file that several nodes write together comes out wrong; if it does that, add --shared-dir");
        }
        return lines;
    }

    /** As {@code mpiexec} would take it. */
    private static boolean namesSecondProgram(List<String> command) {
        return IntStream.range(1, command.size() - 1)
                .anyMatch(i -> command.get(i).equals(":") && command.get(i + 1).matches("--?np?"));
    }
}
