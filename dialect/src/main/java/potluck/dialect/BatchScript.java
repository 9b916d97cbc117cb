package potluck.dialect;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.core.ExitStatus;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.RawText;
import potluck.core.Text;
import potluck.mpi.Program;
import potluck.platform.Causes;
import potluck.platform.RawPaths;
import potluck.platform.host.Commands;
import potluck.protocol.local.Invocation;
import potluck.protocol.spec.JobSpec;

/** A batch script as it was when it was submitted, less what a Windows editor may have added. */
final class BatchScript {
    static final int MAX_BYTES = 4 << 20;

    // As the value of an option, the name only tells another program what it might use.
    private static final Pattern LAUNCH_WORD = Pattern.compile(
            "(?im)^[^#\\n]*(?<!--[\\w-]{1,40}=)(mpirun|mpiexec|\\b(srun|slurm-jobstep|potluck(?![-_/.]\\w)|orterun|prterun|oshrun|shmemrun|runParallel)\\b)");

    private static final Pattern ONLY_PRINTS = Pattern.compile("(?m)^[ \\t]*(echo|printf) [^`(|;&>\\\\\\n]*$");
    private static final Pattern QUERY = Pattern.compile("(?m)^[^#\\n]*\\b(scontrol|scancel|squeue|sacct|sinfo)\\b");
    // On another node, only PATH leads to potluck's commands, and a login shell sets that afresh.
    private static final Pattern AVOIDS_PATH =
            Pattern.compile("\\A#!.* (--login|-\\w*l)|/bin/(scontrol|scancel|squeue|sacct|sinfo)\\b");
    // There, Slurm's commands know only the job itself.
    private static final Pattern OTHER_JOBS =
            Pattern.compile("(?m)^[^#\\n]*\\b(sbatch|salloc|potluck +(?!run\\b)[a-z]+)\\b");
    // A login shell reads the user's start-up files.
    private static final Pattern USES_HOME = Pattern.compile(
            "\\A#!.* (--login|-\\w*l)|(?m)^[^#\\n]*(~/|\\$\\{?HOME\\b|\\bmodule +use\\b|\\b(conda|mamba) +activate\\b)");
    private static final Pattern LOADS_MODULES = Pattern.compile("(?m)^[^#\\n]*\\b(module +(load|add)|ml)\\b");
    private static final Pattern OWN_PLACE =
            Pattern.compile("(?m)^[^#\\n]*((dirname|realpath|readlink)[^\\n$]*\\$\\{?0|\\$\\{0%|BASH_SOURCE|__file__)");

    private final String name;
    private final String text;
    private final List<String> interpreter;
    private final @Nullable Path inPlace;

    private BatchScript(String name, String text, List<String> interpreter, @Nullable Path inPlace) {
        this.name = name;
        this.text = text;
        this.interpreter = interpreter;
        this.inPlace = inPlace;
    }

    /** For {@code --wrap}. */
    static BatchScript ofCommand(String command) {
        return new BatchScript("wrap", command + "\n", List.of("/bin/sh"), null);
    }

    static BatchScript read(String word, Invocation invocation) {
        Path file = Program.resolve(invocation.directory(), word)
                .filter(Files::exists)
                .or(() -> Commands.find(word, searchPath(invocation)))
                .orElseThrow(() -> new Failure(
                                "cannot find the script " + word,
                                "there is no such file in " + invocation.directory(),
                                "check its name",
                                ExitStatus.NOT_FOUND)
                        .exception());
        try (InputStream in = Files.newInputStream(file)) {
            return of(word, in.readNBytes(MAX_BYTES + 1), file, invocation);
        } catch (IOException e) {
            throw refusal("cannot read " + word, Causes.of(e), "name a script that you can read");
        }
    }

    /** {@code file} is null if it came on stdin. */
    static BatchScript of(String name, byte[] bytes, @Nullable Path file, Invocation invocation) {
        String saved = RawText.decode(bytes, 0, bytes.length);
        if (bytes.length > 1
                && (((bytes[0] ^ bytes[1]) == 1 && (bytes[0] & 0xfe) == 0xfe) || (bytes[0] == '#' && bytes[1] == 0)))
            throw refusal(
                    name + ", line 1: it is saved as UTF-16",
                    "Windows calls that Unicode, and no shell can read it",
                    "save it as UTF-8");
        if (saved.contains("\0") || bytes.length > MAX_BYTES)
            throw refusal(
                    name + " is not a batch script",
                    saved.contains("\0") ? "it is not text" : "it is larger than " + Text.size(MAX_BYTES),
                    "for a program, use: potluck run --detach -n N " + Text.shellWord(name));
        String text = saved.replaceFirst("^\\uFEFF", "")
                .replaceAll(saved.contains("\n") ? "\r+(?=\n|$)" : "\r", saved.contains("\n") ? "" : "\n");
        boolean looksAtItsPlace =
                file != null && text.equals(saved) && OWN_PLACE.matcher(text).find();
        return new BatchScript(name, text, interpreterOf(name, text, invocation), looksAtItsPlace ? file : null);
    }

    private static String searchPath(Invocation invocation) {
        return invocation.environment().getOrDefault("PATH", Commands.SYSTEM_PATH);
    }

    /** As the kernel reads it: a program, and at most one argument. */
    private static List<String> interpreterOf(String name, String text, Invocation invocation) {
        String first = text.split("\n", 2)[0];
        if (!first.startsWith("#!"))
            throw refusal(
                    name + ", line 1: " + (text.isBlank() ? "the script is empty" : "it does not begin with #!"),
                    "that line names the shell that is to run the script",
                    "begin its very first line with #! and the shell's path, such as /bin/bash");
        List<String> words =
                List.of(PastedText.spacesAndQuotes(first.substring(2)).strip().split("\\s+", 2));
        // Workers are shown the interpreter that the script really has.
        boolean viaEnv = words.size() == 2
                && words.get(0).endsWith("/env")
                && words.get(1).matches("\\w[\\w.+-]*");
        Optional<Path> program = viaEnv
                ? Commands.find(words.get(1), searchPath(invocation))
                : Program.resolve(invocation.directory(), words.get(0))
                        .filter(Files::isRegularFile)
                        .filter(Files::isExecutable);
        if (program.isEmpty())
            throw refusal(
                    name + ", line 1: there is no " + words.get(viaEnv ? 1 : 0),
                    "that line names the shell that is to run the script",
                    "mend it, or install that program");
        return Stream.concat(
                        Stream.of(RawPaths.text(program.get())), words.stream().skip(viaEnv ? 2 : 1))
                .toList();
    }

    private static FailureException refusal(String problem, String cause, String remedy) {
        return Failure.usage(problem, cause, remedy).exception();
    }

    String name() {
        return name;
    }

    List<String> lines() {
        return List.of(text.split("\n", -1));
    }

    boolean startsSteps() {
        return startsSteps(text);
    }

    static boolean startsSteps(String text) {
        return LAUNCH_WORD.matcher(ONLY_PRINTS.matcher(text).replaceAll("")).find();
    }

    static boolean submitsJobs(String text) {
        return OTHER_JOBS.matcher(ONLY_PRINTS.matcher(text).replaceAll("")).find();
    }

    /** Whether all that it does could be done on another node. */
    boolean doesOwnWork() {
        return !startsSteps()
                && !submitsJobs(text)
                && !(QUERY.matcher(text).find() && AVOIDS_PATH.matcher(text).find());
    }

    /** One that looks for files beside itself would not find them beside a copy. */
    boolean runsInPlace() {
        return inPlace != null;
    }

    /** Whether it shows no sign of needing more than its job's directory and software, which is all that it has on another node. */
    boolean suitsAnyNode(Path directory, Map<String, String> environment) {
        boolean hasOwnModules =
                environment.getOrDefault("MODULEPATH", "").contains(environment.getOrDefault("HOME", "/home") + "/");
        return !submitsJobs(text)
                && !(hasOwnModules && LOADS_MODULES.matcher(text).find())
                && !USES_HOME.matcher(text).find()
                && (inPlace == null || inPlace.startsWith(directory));
    }

    JobSpec.Script inSpec(boolean runsOnWorkers, boolean followsJob) {
        return new JobSpec.Script(text, interpreter, inPlace, runsOnWorkers, followsJob);
    }
}
