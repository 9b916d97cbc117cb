package potluck.coordinator.build;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.plan.JobEnvironment;
import potluck.core.ExitStatus;
import potluck.core.Failure;
import potluck.core.RawText;
import potluck.core.Text;
import potluck.mpi.DebugSources;
import potluck.mpi.Program;
import potluck.mpi.SourceFile;
import potluck.platform.Causes;
import potluck.platform.Digests;
import potluck.platform.RawPaths;
import potluck.platform.time.Clock;
import potluck.protocol.process.ProcessSpec;
import potluck.protocol.spec.JobSpec;
import potluck.protocol.spec.ProgramPart;

/** Makes the programs of one job or step. */
public final class JobBuild {
    // The job's own streams are left to its ranks.
    private static final String SHOWN = "exec \"$@\" </dev/null >&2";
    private static final String SILENT = "exec \"$@\" </dev/null >/dev/null 2>&1";

    /** The command that the user has typed. */
    public interface Terminal {
        /** Gives its status, as a shell shows it. Throws a failure if the user interrupts it. */
        int run(ProcessSpec process) throws IOException;

        void say(String line) throws IOException;
    }

    private final JobSpec spec;
    private final Terminal terminal;
    private final Path directory;
    private final BuildCache cache;

    public JobBuild(JobSpec spec, Terminal terminal, Clock clock) {
        this.spec = spec;
        this.terminal = terminal;
        directory = spec.origin().directory();
        cache = new BuildCache(directory, clock);
    }

    private Map<String, String> environment() {
        return new JobEnvironment(spec, spec.origin().environment(), "").local();
    }

    private int run(String how, List<String> words) throws IOException {
        return terminal.run(ProcessSpec.of(join(List.of("/bin/sh", "-c", how, "sh"), words))
                .environment(environment().entrySet().stream()
                        .map(each -> ProcessSpec.Variable.set(each.getKey(), each.getValue()))
                        .toList())
                .directory(RawPaths.text(directory))
                .build());
    }

    private static List<String> join(List<String> first, List<String> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }

    private void announce(String command) throws IOException {
        if (!spec.streams().quiet()) terminal.say("building: " + command);
    }

    private static Failure failed(String what, String cause, String remedy) {
        return new Failure("cannot build " + what, cause, remedy, ExitStatus.NOT_EXECUTABLE);
    }

    /** That of {@code --build}. */
    public void runCommand(String command) throws IOException {
        announce(command);
        int status = run(SHOWN, List.of("/bin/sh", "-c", command));
        if (status != 0)
            throw failed(
                            "the job's program",
                            "the command of --build ended with status " + status,
                            "mend what it reports above")
                    .exception();
    }

    /** The same job, with a program in place of each source file. */
    public JobSpec compileSources() throws IOException {
        JobSpec.Task task = spec.task();
        if (task.startsSteps()) return spec;
        List<ProgramPart> parts = new ArrayList<>();
        for (ProgramPart part : task.parts())
            parts.add(new ProgramPart(part.ranks(), compiled(part.command()), part.environment()));
        List<String> command =
                parts.isEmpty() ? compiled(task.command()) : parts.get(0).command();
        String source = command.equals(task.command()) ? null : task.command().get(0);
        return spec.with(new JobSpec.Task(command, parts, false, null, source));
    }

    private List<String> compiled(List<String> command) throws IOException {
        String name = command.get(0);
        Optional<SourceFile> source = SourceFile.find(name, directory);
        if (source.isEmpty()) {
            warnIfOutdated(name);
            return command;
        }
        try {
            return join(List.of(compile(name, source.get())), command.subList(1, command.size()));
        } catch (FileSystemException e) {
            throw failed(
                            name,
                            "the program cannot be kept in " + directory + ": " + Causes.of(e),
                            "run it from a directory that you can write")
                    .exception();
        }
    }

    private void warnIfOutdated(String name) throws IOException {
        Path source = Program.resolve(directory, name)
                .flatMap(DebugSources::newerThan)
                .orElse(null);
        if (source == null) return;
        String shown = RawPaths.text(source.startsWith(directory) ? directory.relativize(source) : source);
        terminal.say("warning: " + shown + " has changed since " + name + " was built; compile it again");
    }

    private String compile(String name, SourceFile source) throws IOException {
        Path compiler = source.compiler(directory, environment(), spec.launch().mpi());
        List<String> command = join(List.of(RawPaths.text(compiler)), source.arguments());
        String program = source.programName();
        String draft = cache.newDraft();
        try {
            BuildInputs inputs = new BuildInputs(
                    directory, compiler, source.arguments(), environment(), filesRead(source, command, draft));
            @Nullable String key = inputs.key().orElse(null);
            if (key != null && cache.has(key, program)) return BuildCache.pathOf(key, program);
            String tool = String.valueOf(compiler.getFileName());
            announce(Text.shellWords(join(List.of(tool), source.arguments())));
            int status = run(SHOWN, join(command, source.toWrite(draft, draft + "/" + program)));
            if (status != 0)
                throw failed(
                                name,
                                tool + " ended with status " + status,
                                "mend what it reports above; for more files, libraries or options, give the whole command with --build")
                        .exception();
            // A file that was saved meanwhile may or may not be in it, so no later job must get this one.
            if (key == null || !inputs.key().equals(Optional.of(key))) key = Digests.randomHex(12);
            cache.keep(draft, key, program);
            return BuildCache.pathOf(key, program);
        } finally {
            cache.discard(draft);
        }
    }

    /** None if the compiler does not say. */
    private List<String> filesRead(SourceFile source, List<String> command, String draft) throws IOException {
        String list = draft + "/inputs.d";
        Path file = RawPaths.resolve(directory, list);
        if (run(SILENT, join(command, source.toListInputs(draft, list))) != 0 || Files.notExists(file))
            return List.of();
        return BuildInputs.prerequisitesIn(RawText.decode(ByteBuffer.wrap(Files.readAllBytes(file)))).stream()
                // Fortran's own modules are no input.
                .filter(each -> !each.contains(draft))
                .toList();
    }
}
