package potluck.coordinator.build;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.plan.JobEnvironment;
import potluck.coordinator.software.JobSoftware;
import potluck.core.ExitStatus;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.RawText;
import potluck.core.Text;
import potluck.mpi.DebugSources;
import potluck.mpi.Program;
import potluck.mpi.SourceFile;
import potluck.mpi.SystemRoot;
import potluck.node.process.NativeProgram;
import potluck.platform.Causes;
import potluck.platform.Digests;
import potluck.platform.RawPaths;
import potluck.platform.host.Commands;
import potluck.platform.host.SystemFiles;
import potluck.platform.time.Clock;
import potluck.protocol.process.ProcessSpec;
import potluck.protocol.spec.JobSpec;
import potluck.protocol.spec.ProgramPart;

/** Makes the programs of one job or step. */
public final class JobBuild {
    // Each round renews at least one module, and those that use it follow in the next.
    private static final int MOST_ROUNDS = 100;

    /** The command that the user has typed. */
    public interface Terminal {
        /** Runs it with no input and all its output on stderr, since the job's streams are its ranks'. Gives its status, and fails if the user interrupts it. */
        int run(ProcessSpec process) throws IOException;

        void say(String line);
    }

    private final JobSpec spec;
    private final SystemRoot system;
    private final Terminal terminal;
    private final Path directory;
    private final BuildCache cache;
    // Null if it builds for this machine's kind of processor.
    private final @Nullable String otherArch;
    private final Set<Path> programs = new HashSet<>();
    // With their keys, before the compiler ran.
    private final Map<BuildInputs, Optional<String>> compiled = new HashMap<>();

    public JobBuild(JobSpec spec, SystemRoot system, Terminal terminal, Clock clock) {
        this(spec, system, terminal, new BuildCache(spec.origin().directory(), clock), null);
    }

    private JobBuild(JobSpec spec, SystemRoot system, Terminal terminal, BuildCache cache, @Nullable String otherArch) {
        this.cache = cache;
        this.otherArch = otherArch;
        this.system = system;
        this.spec = spec;
        this.terminal = terminal;
        directory = spec.origin().directory();
    }

    /** The user's files that {@link #compileSources} has read. */
    public List<Path> sources() {
        return compiled.keySet().stream()
                .flatMap(inputs -> inputs.usersFiles().stream())
                .distinct()
                .toList();
    }

    /** What it has made of them. */
    public Set<Path> programs() {
        return programs;
    }

    /** After {@link #compileSources}, does the same in {@code other}, whose kind is {@code arch}. */
    public JobSpec compileAgain(SystemRoot other, String arch) throws IOException {
        JobSpec again = new JobBuild(spec, other, terminal, cache, arch).compileSources();
        if (compiled.entrySet().stream().anyMatch(each -> !each.getKey().key().equals(each.getValue())))
            throw Failure.tryAgain(
                            "cannot build " + spec.task().name() + " for both kinds of processor",
                            "a file of it was saved between the two builds",
                            "run it again")
                    .exception();
        return again;
    }

    private Map<String, String> environment() {
        return JobEnvironment.ofBuild(spec);
    }

    private ProcessSpec process(List<String> words) {
        return ProcessSpec.of(words)
                .variables(environment())
                .directory(RawPaths.text(directory))
                .build();
    }

    private int run(List<String> words, Path writable) throws IOException {
        return system.run(process(words), writable, terminal::run, terminal::say);
    }

    private static List<String> join(List<String> first, List<String> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }

    private void announce(String command) {
        if (!spec.streams().quiet())
            terminal.say("building" + (otherArch == null ? "" : " for " + otherArch) + ": " + command);
    }

    private static Failure failed(String what, String cause, String remedy) {
        return new Failure("cannot build " + what, cause, remedy, ExitStatus.NOT_EXECUTABLE);
    }

    /** That of {@code --build}. */
    public void runCommand(String command) throws IOException {
        announce(command);
        int status = run(NativeProgram.typed(command), directory);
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
        Optional<SourceFile> source = SourceFile.find(system, name, directory);
        if (source.isEmpty()) {
            warnIfOutdated(name);
            return command;
        }
        try {
            String program = compile(name, source.get());
            programs.add(RawPaths.resolve(directory, program));
            return join(List.of(program), command.subList(1, command.size()));
        } catch (FileSystemException e) {
            throw failed(
                            name,
                            "the program cannot be kept in " + directory + ": " + Causes.of(e),
                            "run it from a directory that you can write")
                    .exception();
        }
    }

    private void warnIfOutdated(String name) {
        Path source = Program.resolve(directory, name)
                .filter(file -> !system.holds(file))
                .flatMap(DebugSources::newerThan)
                .orElse(null);
        if (source == null) return;
        String shown = RawPaths.text(source.startsWith(directory) ? directory.relativize(source) : source);
        terminal.say("warning: " + shown + " has changed since " + name + " was built; compile it again");
    }

    private String compile(String name, SourceFile source) throws IOException {
        Path compiler = compilerOf(source);
        String program = source.programName();
        String draft = cache.newDraft();
        try {
            BuildInputs inputs = inputsOf(source, compiler, source.usesOpenMp(), draft);
            if (!source.usesOpenMp() && inputs.usesOpenMp()) inputs = inputsOf(source, compiler, true, draft);
            @Nullable String key = inputs.key().orElse(null);
            compiled.put(inputs, Optional.ofNullable(key));
            if (key != null && cache.has(key, program)) return BuildCache.pathOf(key, program);
            String tool = String.valueOf(compiler.getFileName());
            announce(Text.shellWords(join(List.of(tool), inputs.arguments())));
            List<String> command = join(List.of(RawPaths.text(compiler)), inputs.arguments());
            int status = run(
                    join(command, source.toWrite(draft, draft + "/" + program)), RawPaths.resolve(directory, draft));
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

    private Path compilerOf(SourceFile source) {
        try {
            return source.compiler(
                    system, directory, environment(), spec.launch().mpi());
        } catch (FailureException e) {
            throw spec.image()
                    .map(image -> JobSoftware.in(image, e.failure()).exception())
                    .orElse(e);
        }
    }

    private BuildInputs inputsOf(SourceFile source, Path compiler, boolean withOpenMp, String draft)
            throws IOException {
        List<String> arguments =
                join(otherArch == null ? List.of() : source.toMatchOtherKind(otherArch), source.arguments(withOpenMp));
        List<String> command = join(List.of(RawPaths.text(compiler)), arguments);
        List<String> files = filesRead(source, command, draft);
        for (int round = 0; round < MOST_ROUNDS && renewModules(source, draft); round++)
            files = filesRead(source, command, draft);
        return new BuildInputs(system, directory, compiler, arguments, environment(), files);
    }

    /**
     * A Fortran compiler prefers a module that an earlier build has left, here or beside the source, to the one that it has just written in {@code draft}.
     * So that gets the new one's bytes, as it would from a build by hand. Gives whether any has changed.
     */
    private boolean renewModules(SourceFile source, String draft) throws IOException {
        boolean hasChanged = false;
        for (Path fresh : SystemFiles.list(RawPaths.resolve(directory, draft))) {
            if (!fresh.toString().matches("(?s).*\\.s?mod") || !Files.isRegularFile(fresh, LinkOption.NOFOLLOW_LINKS))
                continue;
            Path here = directory.resolve(fresh.getFileName());
            Path found = Files.exists(here) ? here : source.in(directory).resolveSibling(fresh.getFileName());
            if (!Files.isRegularFile(found) || Files.mismatch(found, fresh) < 0) continue;
            Files.copy(fresh, here, StandardCopyOption.REPLACE_EXISTING);
            hasChanged = true;
        }
        return hasChanged;
    }

    /** None if the compiler does not say. */
    private List<String> filesRead(SourceFile source, List<String> command, String draft) throws IOException {
        String list = draft + "/inputs.d";
        Path file = RawPaths.resolve(directory, list);
        Commands.Result listed = system.run(
                process(join(command, source.toListInputs(draft, list))),
                RawPaths.resolve(directory, draft),
                Commands.DEADLINE);
        if (!listed.succeeded() || !Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)) return List.of();
        return BuildInputs.prerequisitesIn(RawText.decode(ByteBuffer.wrap(Files.readAllBytes(file)))).stream()
                // Fortran's own modules are no input.
                .filter(each -> !each.contains(draft))
                .toList();
    }
}
