package potluck.protocol.spec;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.core.TaskList;
import potluck.core.reservation.ResourceVector;

/**
 * All that was asked for of one job or step, with the settings that held when it was submitted. A job's journal keeps
 * it as JSON, so a later agent runs exactly this job. Its strings are {@link potluck.core.RawText}.
 *
 * @param version of this format. A component may be added within a version if its absence asks for nothing.
 * @param recruits where to borrow the slots that the pool lacks
 * @param sandboxing null if ranks on this machine run as the user
 */
public record JobSpec(
        int version,
        Origin origin,
        Task task,
        Size size,
        Nodes nodes,
        Files files,
        Launch launch,
        Times times,
        Start start,
        Streams streams,
        @Nullable Recruits recruits,
        @Nullable Sandboxing sandboxing) {
    public static final int VERSION = 1;

    public JobSpec {
        if (version != VERSION) throw new IllegalArgumentException("a newer potluck has written this job");
    }

    /**
     * What a local program would have inherited.
     *
     * @param directory where the job works
     * @param submitDirectory where its command was typed
     * @param typed that command, as a shell would take it again
     * @param stackBytes the soft limit, or {@link potluck.protocol.process.ProcessSpec.Limit#UNLIMITED}
     * @param coreBytes likewise
     * @param terminal whether stderr is a terminal
     */
    public record Origin(
            Path directory,
            Path submitDirectory,
            String typed,
            Map<String, String> environment,
            int umask,
            long stackBytes,
            long coreBytes,
            boolean terminal) {
        public Origin {
            environment = Collections.unmodifiableMap(new LinkedHashMap<>(environment));
        }
    }

    /**
     * What runs on the job's slots.
     *
     * @param command the first program with its arguments. For a script, the script's name stands in place of the program.
     * @param parts all the programs, if there are several
     * @param startsSteps whether the command runs once and starts steps, in place of running once for each rank
     * @param source the file that the first program has been built from, as it was typed
     */
    public record Task(
            List<String> command,
            List<ProgramPart> parts,
            boolean startsSteps,
            @Nullable Script script,
            @Nullable String source) {
        public Task {
            command = List.copyOf(command);
            parts = List.copyOf(parts);
        }

        /** Whether it is a script or a command that may start steps, and has the submitter's own software. */
        public boolean runsAtHome() {
            return startsSteps && (script == null || !script.runsOnWorkers());
        }

        /** The same script, to run in another place. */
        public Task placed(boolean runsOnWorkers, boolean followsJob) {
            Script own = Objects.requireNonNull(script);
            return new Task(
                    command,
                    parts,
                    startsSteps,
                    new Script(own.text(), own.interpreter(), own.inPlace(), runsOnWorkers, followsJob),
                    source);
        }

        /** What the user calls the first program. */
        public String name() {
            return source != null ? source : command.get(0);
        }
    }

    /**
     * A batch script as it was when it was submitted.
     *
     * @param inPlace its own file, if it looks for others beside itself and so cannot run from a copy
     * @param runsOnWorkers whether it starts no steps, and so runs on the node that has its slot
     * @param followsJob whether it may start steps, and runs on the first of its job's nodes if that can show it this machine's files
     */
    public record Script(
            String text, List<String> interpreter, @Nullable Path inPlace, boolean runsOnWorkers, boolean followsJob) {}

    /** From {@code min} to {@code max} ranks. */
    public record Ranks(int min, int max) {}

    /** What to reserve besides slots, for each of these. */
    public record Resources(ResourceVector perRank, ResourceVector perSlot, ResourceVector perNode) {
        /** All that so many ranks take, with so many slots among them. */
        public ResourceVector of(int ranks, int slots) {
            return perRank.times(ranks).atLeast(perSlot.times(slots)).withSlots(slots);
        }
    }

    /**
     * How much the job reserves, or a step takes of its job's slots.
     *
     * @param ranks null for one on every node
     * @param statesRanks whether that number was asked for, and does not merely follow from {@code nodes}
     * @param nodes 0 for any number
     * @param ranksPerNode 0 for any number
     * @param overlaps whether a step shares slots with others where it would otherwise wait for them
     * @param spreads whether a step that is smaller than its job prefers many nodes to few
     */
    public record Size(
            @Nullable Ranks ranks,
            boolean statesRanks,
            int nodes,
            int ranksPerNode,
            @Nullable Integer cpusPerRank,
            Resources resources,
            boolean exclusive,
            boolean oversubscribes,
            boolean overlaps,
            boolean spreads) {
        public boolean isEachNode() {
            return ranks == null;
        }

        public boolean wantsGpus() {
            return resources.perRank().gpus() > 0 || resources.perNode().gpus() > 0;
        }

        public int slotsPerRank() {
            return cpusPerRank == null ? 1 : cpusPerRank;
        }
    }

    public enum Network {
        AUTO,
        DIRECT,
        OVERLAY
    }

    /**
     * Which nodes the job may use, and how long it waits for them.
     *
     * @param anywhere whether it may do without a slot on the submitter's machine
     * @param waitsForVolunteers whether it waits although the whole pool is too small for it
     */
    public record Nodes(
            List<String> on,
            List<String> exclude,
            List<String> tags,
            boolean anywhere,
            Network network,
            @Nullable Duration longestWait,
            boolean waitsForVolunteers) {
        public boolean allows(String node, Collection<String> itsTags) {
            return (on.isEmpty() || on.contains(node)) && !exclude.contains(node) && itsTags.containsAll(tags);
        }
    }

    /** What ranks on other nodes work in. */
    public enum Sharing {
        /** The submitter's own files, as far as they may. A node that cannot mount those has copies. */
        WORKSPACE,
        COPIES,
        LIVE,
        SHARED_DIRECTORY
    }

    /** The paths are as they were typed. A job that is {@code sealed} has its directory and its software, whatever else it names or the user has allowed. */
    public record Files(
            Sharing sharing,
            List<String> inputs,
            List<String> writable,
            List<String> software,
            boolean noSoftware,
            boolean sealed) {
        /** Whether ranks on a node work in the directory that the submitter's own do, and not in copies. */
        public boolean areShownOn(boolean canMount) {
            return sharing != Sharing.COPIES && (sharing != Sharing.WORKSPACE || canMount);
        }

        public boolean isCopies() {
            return sharing == Sharing.COPIES;
        }

        public boolean isLive() {
            return sharing == Sharing.LIVE;
        }

        public boolean isSharedDirectory() {
            return sharing == Sharing.SHARED_DIRECTORY;
        }
    }

    /**
     * How the ranks are started and watched.
     *
     * @param variables each is NAME or NAME=VALUE
     * @param observe null if that is to follow from the program
     * @param offersSpareSlots whether a step may spawn into its job's unused slots even if nothing shows that it spawns
     * @param outlastsFailures whether ranks that use no MPI go on when one has failed
     * @param isSlurmStep whether Slurm's variables describe the step, and not its job
     * @param trace the file for the timeline, from the step's directory
     * @param isInScript whether it is one of the steps of a script
     * @param forwardedPorts those of rank 0 that are to be reachable on the submitter's loopback
     */
    public record Launch(
            List<String> variables,
            boolean allVariables,
            @Nullable String mpi,
            List<String> launcherArguments,
            boolean profile,
            @Nullable Boolean observe,
            boolean offersSpareSlots,
            boolean outlastsFailures,
            boolean isSlurmStep,
            boolean check,
            @Nullable String trace,
            boolean isInScript,
            List<Integer> forwardedPorts) {
        /** Whether it imitates neither {@code mpiexec} nor {@code srun}. */
        public boolean isOfRun() {
            return !offersSpareSlots && !isSlurmStep;
        }

        public boolean isUnobserved() {
            return Boolean.FALSE.equals(observe);
        }

        public boolean asksForObserver() {
            return asksForReport() || Boolean.TRUE.equals(observe);
        }

        public boolean asksForReport() {
            return profile || check || trace != null;
        }
    }

    /**
     * How long the job runs, and what it does when a node or its own agent goes away.
     *
     * @param overtime how long its processes have between SIGTERM and SIGKILL when {@code limit} is up
     * @param savesAndMoves whether it runs again after it has been sent its {@code warning}
     * @param patience zero for a job that waits only the usual few seconds for a node
     * @param noRequeue whether it fails, and does not start again, if its own agent ends under it
     */
    public record Times(
            @Nullable Duration limit,
            Duration overtime,
            @Nullable CheckpointSignal warning,
            boolean savesAndMoves,
            int retries,
            Duration patience,
            boolean noRequeue) {
        public long patienceMillis() {
            return patience.toMillis();
        }
    }

    /**
     * When the job runs, and how often. Each list names jobs by the beginnings of their ids.
     *
     * @param tasks those of an array, as {@link TaskList} reads them
     * @param notBefore by the wall clock
     * @param held whether it waits until it is released
     */
    public record Start(
            boolean detach,
            @Nullable String tasks,
            List<String> after,
            List<String> afterAny,
            List<String> afterFailure,
            List<String> afterStart,
            boolean singleton,
            @Nullable Long notBefore,
            boolean held) {
        public boolean isArray() {
            return tasks != null;
        }

        public Optional<TaskList> taskList() {
            return Optional.ofNullable(tasks).map(TaskList::parse);
        }

        /** All that it names. */
        public List<String> jobs() {
            return Stream.of(after, afterAny, afterFailure, afterStart)
                    .flatMap(List::stream)
                    .toList();
        }

        public boolean waitsForJobs() {
            return singleton || !jobs().isEmpty();
        }
    }

    /** Who gets the input. */
    public enum Readers {
        FIRST_RANK,
        EVERY_RANK,
        NOBODY
    }

    /** What stands before each line of output. */
    public enum Label {
        NONE,
        BRACKETS,
        SLURM
    }

    /** What the job is called, and where its streams lead. The names of files may have Slurm's signs. With {@code pty}, rank 0 has a terminal. */
    public record Streams(
            @Nullable String name,
            @Nullable String output,
            @Nullable String error,
            boolean append,
            Readers readers,
            Label label,
            boolean quiet,
            boolean verbose,
            @Nullable String input,
            @Nullable String comment,
            boolean pty) {}

    /** {@code system} is one of those of {@code RecruitOrder}. */
    public record Recruits(String system, List<String> batchOptions, List<String> nodeOptions) {}

    /**
     * For a job that runs in the sandbox on this machine too.
     *
     * @param image null if its software is this machine's
     * @param within null unless its command came from a sandbox. It then gives its ranks that directory, and nothing else.
     * @param otherKind null if all its nodes must have this machine's kind of processor
     * @param whyOneKind what would change that, if the pool had another kind when the job was submitted
     */
    public record Sandboxing(
            @Nullable Image image,
            @Nullable Path within,
            @Nullable OtherKind otherKind,
            @Nullable String whyOneKind) {
        public static Sandboxing of(@Nullable Image image, @Nullable Path within) {
            return new Sandboxing(image, within, null, null);
        }
    }

    public JobSpec with(Origin other) {
        return new JobSpec(
                version, other, task, size, nodes, files, launch, times, start, streams, recruits, sandboxing);
    }

    public JobSpec with(Nodes other) {
        return new JobSpec(
                version, origin, task, size, other, files, launch, times, start, streams, recruits, sandboxing);
    }

    public JobSpec with(Start other) {
        return new JobSpec(
                version, origin, task, size, nodes, files, launch, times, other, streams, recruits, sandboxing);
    }

    public JobSpec with(Files other) {
        return new JobSpec(
                version, origin, task, size, nodes, other, launch, times, start, streams, recruits, sandboxing);
    }

    public JobSpec with(Task other) {
        return new JobSpec(
                version, origin, other, size, nodes, files, launch, times, start, streams, recruits, sandboxing);
    }

    public JobSpec with(Sandboxing other) {
        return new JobSpec(version, origin, task, size, nodes, files, launch, times, start, streams, recruits, other);
    }

    /** Whether this machine runs it as a worker would. A script that starts steps is the user's own, and only its steps are. */
    public boolean isSandboxed() {
        return sandboxing != null && !task.runsAtHome();
    }

    public Optional<Path> within() {
        return files.sealed()
                ? Optional.of(origin.directory())
                : Optional.ofNullable(sandboxing).map(Sandboxing::within);
    }

    /** That of its ranks, unless their software is this machine's. */
    public Optional<Image> image() {
        return Optional.ofNullable(sandboxing).map(Sandboxing::image);
    }

    public Optional<OtherKind> otherKind() {
        return Optional.ofNullable(sandboxing).map(Sandboxing::otherKind);
    }

    /** Whether it only builds something for the nodes of another kind. */
    public boolean isHelper() {
        return otherKind().filter(OtherKind::isAlone).isPresent();
    }

    /** Whether all that the launcher prints is passed on as it comes. */
    public boolean showsLauncher() {
        return streams.verbose() || !launch.launcherArguments().isEmpty();
    }

    /** Why {@code scontrol requeue} cannot start it again. */
    public Optional<String> whyNoRequeue() {
        if (task.script() == null) return Optional.of("it is not a batch job");
        return times.noRequeue() ? Optional.of("it has --no-requeue") : Optional.empty();
    }

    /** Whether the job is taken up again when its agent has restarted. Recruits are dismissed before that. */
    public boolean outlastsAgent() {
        return start.detach() && recruits == null;
    }
}
