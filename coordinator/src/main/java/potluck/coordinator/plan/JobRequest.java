package potluck.coordinator.plan;

import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.core.JobId;
import potluck.core.Text;
import potluck.core.allocation.Work;
import potluck.mpi.OwnSystem;
import potluck.mpi.SystemRoot;
import potluck.platform.RawPaths;
import potluck.protocol.spec.CheckpointSignal;
import potluck.protocol.spec.JobSpec;
import potluck.protocol.spec.ProgramPart;

/**
 * A job or a step that this node has been asked for: its specification, with the id and the files that the node has given it.
 *
 * @param command what its first program is started with. For a batch job, that is the script's interpreter.
 * @param script the copy of a batch script that {@code command} names
 * @param root the directory that a live job's workers have, in which the invocation's own lies
 * @param systems gives the software of a job with an image
 */
public record JobRequest(
        JobId id,
        JobSpec spec,
        Role role,
        List<String> command,
        @Nullable Path script,
        Path root,
        Function<JobSpec, SystemRoot> systems,
        Gate gate) {
    private static final int MAX_PROGRAM_SHOWN = 120;

    public enum Role {
        /** Each rank runs one of the programs. */
        PROGRAMS,
        /** No rank runs: the slots are held for the steps of a script. */
        SLOTS,
        /** The script itself, on this machine. */
        SCRIPT_HERE,
        /** The script itself, on the first node that has its slots. */
        SCRIPT_ANYWHERE
    }

    public JobRequest as(Role other) {
        return new JobRequest(id, spec, other, command, script, root, systems, gate);
    }

    /** Its script, as it runs in the sandbox of any node. */
    public JobRequest asScriptInSandbox() {
        return new JobRequest(
                id,
                spec.with(spec.task().placed(true, true)).with(JobSpec.Sandboxing.of(null, null)),
                Role.SCRIPT_ANYWHERE,
                command,
                script,
                root,
                systems,
                gate);
    }

    /** What its processes have in place of this machine's system. */
    public SystemRoot system() {
        return spec.isSandboxed() ? systems.apply(spec) : OwnSystem.ROOT;
    }

    /** Whether the job that this asks for is its programs alone, as that of {@code run} is. */
    public boolean hasOneStep() {
        return role == Role.PROGRAMS && !spec.start().isArray();
    }

    public JobSpec.Origin origin() {
        return spec.origin();
    }

    public String user() {
        return Text.printable(origin().environment().getOrDefault("USER", System.getProperty("user.name")));
    }

    /** For every member to see. Arguments may be secret, so they travel only to the job's own nodes. */
    public String shownProgram() {
        return shortened(spec.task().name());
    }

    /** A script has its own for want of another. */
    public @Nullable String name() {
        String given = spec.streams().name();
        if (given != null) return shortened(given);
        return role == Role.PROGRAMS
                ? null
                : shortened(spec.task().command().get(0).replaceFirst("(?s).*/", ""));
    }

    /** The end of a long path names the program. */
    private static String shortened(String text) {
        String shown = Text.printable(text);
        return shown.length() <= MAX_PROGRAM_SHOWN
                ? shown
                : "..." + shown.substring(shown.length() - MAX_PROGRAM_SHOWN + 3);
    }

    /** What {@code kind} of work it is, with its limit and its warning. */
    public Work work(Work.Kind kind) {
        return work(kind, false);
    }

    Work work(Work.Kind kind, boolean outlastsFailures) {

        CheckpointSignal signal = spec.times().warning();
        return new Work(
                kind,
                spec.times().limit() == null ? 0 : spec.times().limit().toMillis(),
                signal == null ? -1 : signal.before().toMillis(),
                signal != null && spec.times().savesAndMoves() ? signal.number() : 0,
                spec.times().patienceMillis(),
                spec.times().overtime().toMillis(),
                outlastsFailures);
    }

    /** Its programs' arguments. A batch script's copy travels in a way of its own. */
    List<String> arguments() {
        if (role == Role.SLOTS || role == Role.SCRIPT_HERE) return List.of();
        return Stream.concat(
                        Stream.of(command), spec.task().parts().stream().skip(1).map(ProgramPart::command))
                .flatMap(words -> words.stream().skip(1))
                .filter(word -> script == null || !word.equals(RawPaths.text(script)))
                .toList();
    }

    /** Whether it is a script on a worker whose commands lead back to its job. */
    public boolean startsStepsFromWorker() {
        return role == Role.SCRIPT_ANYWHERE
                && Objects.requireNonNull(spec.task().script()).followsJob();
    }

    /** A step that works beneath the job's directory, and is examined in {@code system}. */
    public JobRequest ofConfinedStep(JobSpec step, SystemRoot system) {
        return new JobRequest(id, step, Role.PROGRAMS, step.task().command(), null, root, any -> system, gate);
    }

    public JobRequest ofStep(JobSpec step, Path itsRoot) {
        return new JobRequest(id, step, Role.PROGRAMS, step.task().command(), null, itsRoot, systems, gate);
    }
}
