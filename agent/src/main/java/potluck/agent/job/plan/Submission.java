package potluck.agent.job.plan;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import potluck.agent.job.software.JobSoftware;
import potluck.agent.job.software.SoftwareFinder;
import potluck.agent.mpi.Inspection;
import potluck.agent.mpi.Inspector;
import potluck.agent.mpi.Launcher;
import potluck.core.Failure;
import potluck.mesh.membership.NodeInfo;
import potluck.protocol.local.RunOptions;

/** What is known of a job before it has slots. Making one checks the user's input. A job without MPI has no launcher. */
public record Submission(
        JobRequest request,
        Inspection inspection,
        Optional<Launcher> launcher,
        JobEnvironment environment,
        JobFiles files,
        SoftwareFinder software) {
    public static Submission of(JobRequest request) {
        Path directory = request.invocation().directory();
        if (!Files.isDirectory(directory))
            throw Failure.cannot("cannot work in " + directory, "it has been removed", "change to another directory")
                    .exception();
        RunOptions options = request.options();
        JobEnvironment environment =
                new JobEnvironment(options, request.invocation().environment());
        Inspection inspection = new Inspector(directory, environment.local()).inspect(options.command, options.mpi);
        return new Submission(
                request,
                inspection,
                Optional.ofNullable(inspection.mpi()).map(Launcher::of),
                environment,
                new JobFiles(options, directory, inspection),
                new SoftwareFinder(options, directory, environment.local(), inspection));
    }

    /** Whether ranks on {@code node} run this machine's own software, which is {@code self}. */
    public boolean showsSoftware(NodeInfo self, NodeInfo node) {
        return software.isWanted() && JobSoftware.obstacle(self, node).isEmpty();
    }

    /** The interpreter that a worker must have of its own, unless it is shown this machine's. */
    public Optional<String> interpreter() {
        return Optional.ofNullable(inspection.program().interpreter())
                .map(path -> path.getFileName().toString())
                .map(name -> name.equals("python") ? "python3" : name);
    }

    public String hostfile(Layout layout) {
        return launcher.map(each -> each.hostfile(layout.launch()))
                .orElseGet(() -> Launcher.plainHostfile(layout.launch()));
    }
}
