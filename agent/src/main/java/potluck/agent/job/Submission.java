package potluck.agent.job;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import potluck.agent.mpi.Inspection;
import potluck.agent.mpi.Inspector;
import potluck.agent.mpi.Launcher;
import potluck.agent.mpi.Scripts;
import potluck.core.Failure;

/** What is known of a job before it has slots. Making one checks the user's input. */
record Submission(Job job, Inspection inspection, Launcher launcher, JobEnvironment environment, JobFiles cargo) {
    static Submission of(Job job) {
        Path directory = job.invocation.directory();
        if (!Files.isDirectory(directory)) {
            throw Failure.cannot(
                            "cannot work in " + directory,
                            "it has been removed, or its name is not UTF-8",
                            "change to another directory")
                    .exception();
        }
        List<String> command = job.options.command;
        JobEnvironment environment = new JobEnvironment(job.options, job.invocation.environment());
        Inspection inspection = new Inspector(directory, environment.local()).inspect(command, job.options.mpi);
        List<Path> modules = new Scripts(directory, inspection.program(), command).pythonModules();
        return new Submission(
                job,
                inspection,
                Launcher.of(inspection.mpi()),
                environment,
                new JobFiles(job.options, directory, inspection, modules));
    }

    /** The interpreter that a worker must have of its own. */
    Optional<String> interpreter() {
        return Optional.ofNullable(inspection.program().interpreter())
                .map(path -> path.getFileName().toString())
                .map(name -> name.equals("python") ? "python3" : name);
    }
}
