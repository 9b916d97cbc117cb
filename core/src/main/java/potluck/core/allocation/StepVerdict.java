package potluck.core.allocation;

import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import potluck.core.Ending;
import potluck.core.Failure;
import potluck.core.NodeId;
import potluck.core.Signals;
import potluck.core.WaitStatus;

/** Weighs what ranks, daemons and the launcher report, and finds what ended a step. */
final class StepVerdict {
    // These come from a rank's own fault. The other ranks then fail in ways that only follow from it.
    private static final Set<String> FAULTS = Set.of("SIGSEGV", "SIGILL", "SIGFPE", "SIGBUS");

    private final RankMap ranks;
    private final int size;
    private final boolean isScript;
    private final boolean ranksFailAlone;
    private final Set<Spawned> spawned = new HashSet<>();
    private final Set<Integer> started = new HashSet<>();
    private final Set<Integer> inMpi = new HashSet<>();
    private final Set<Integer> aborting = new HashSet<>();
    private final Map<Integer, WaitStatus> statuses = new LinkedHashMap<>();
    private @Nullable Ending launcher;
    private @Nullable Failure daemonFailure;
    private @Nullable Outcome ofSpawned;
    private @Nullable Outcome ofAbort;
    private boolean wrongMpi;
    private boolean servingPmi;
    private OptionalInt leftBeforeMpi = OptionalInt.empty();
    private int firstUnfinalized = -1;

    private record Spawned(NodeId node, int number) {}

    StepVerdict(RankMap ranks, Work work) {
        isScript = work.kind() == Work.Kind.SCRIPT;
        ranksFailAlone = work.outlastsFailures();
        this.ranks = ranks;
        size = ranks.size();
    }

    /** True when this was the last rank to start. */
    boolean rankStarted(int rank) {
        return started.add(rank) && allStarted();
    }

    boolean allStarted() {
        return started.size() == size;
    }

    void rankEnded(int rank, WaitStatus status) {
        // Its abort says more.
        statuses.putIfAbsent(rank, aborting.contains(rank) ? WaitStatus.SUCCESS : status);
        if (status.succeeded() && !inMpi.contains(rank) && leftBeforeMpi.isEmpty())
            leftBeforeMpi = OptionalInt.of(rank);
    }

    void servingPmi() {
        servingPmi = true;
    }

    void beganMpi(int rank) {
        inMpi.add(rank);
    }

    /** A rank that has exited with 0 before {@code MPI_Init}, in which others wait for it. */
    OptionalInt missedByOthers() {
        return inMpi.isEmpty() ? OptionalInt.empty() : leftBeforeMpi;
    }

    void aborted(int rank, int status) {
        aborting.add(rank);
        if (ofAbort != null) return;
        String who = "rank " + rank + " on " + ranks.machineOf(rank).lenderOf(rank);
        ofAbort = abortedWith(status, who + " called MPI_Abort, or one of its MPI calls failed");
    }

    void spawned(NodeId node, int number) {
        if (ranks.startedBy(node).isPresent()) spawned.add(new Spawned(node, number));
    }

    /** False if no such process had started. */
    boolean spawnedEnded(NodeId node, int number, WaitStatus status) {
        if (!spawned.remove(new Spawned(node, number))) return false;
        RankMap.MachineRanks machine = ranks.startedBy(node).orElseThrow();
        if (!status.succeeded()
                && ofSpawned == null
                && statuses.values().stream().allMatch(WaitStatus::succeeded))
            ofSpawned = blame("a spawned process on " + machine.name(), machine.name(), machine, status);
        return true;
    }

    boolean hasSpawnedLeft() {
        return !spawned.isEmpty();
    }

    /** After another rank has failed, this only follows from that. */
    void leftUnfinalized(int rank) {
        if (firstUnfinalized < 0
                && ofAbort == null
                && statuses.values().stream().allMatch(WaitStatus::succeeded)) firstUnfinalized = rank;
    }

    boolean allEnded() {
        return statuses.size() == size;
    }

    void launcherEnded(Ending ending) {
        launcher = ending;
    }

    void sawWrongMpi() {
        wrongMpi = true;
    }

    /** True if the step cannot go on: the daemon has gone, and its ranks are not accounted for. */
    boolean daemonEnded(RankMap.MachineRanks machine, Ending ending) {
        List<Integer> its = machine.ranks();
        boolean neverStarted = !started.containsAll(its);
        if (statuses.keySet().containsAll(its)
                || (!neverStarted && ending.status().succeeded())) return false;
        // A sandbox passes on only the shell's form of a status.
        int status = ending.status().shellStatus();
        if (daemonFailure == null && (neverStarted || Signals.of(status) != 0)) {
            daemonFailure = Failure.cannot(
                    "the launcher's daemon " + (neverStarted ? "failed to start" : "died") + " on " + machine.name(),
                    (ending.words().isEmpty() ? "" : ending.words() + "\n") + "it ended with status " + status,
                    "run `potluck doctor`; to do without that node, add --exclude " + machine.name());
        }
        return true;
    }

    Outcome outcome() {
        Optional<Map.Entry<Integer, WaitStatus>> culprit = statuses.entrySet().stream()
                .filter(each -> !each.getValue().succeeded())
                .min(Comparator.comparing(
                        each -> ranksFailAlone ? -severity(each.getValue()) : weight(each.getValue())));
        int launcherStatus = launcher == null ? 0 : launcher.status().shellStatus();
        if (wrongMpi && (culprit.isPresent() || launcherStatus != 0)) {
            return Outcome.failed(Failure.cannot(
                    "the job started a program that is built with another MPI than its launcher",
                    "each rank would have run alone, as rank 0 of 1",
                    "run the program itself, name it in the script's text, or choose its MPI with --mpi PREFIX"));
        }
        if (ofSpawned != null) return ofSpawned;
        boolean allSucceeded = allEnded() && culprit.isEmpty() && launcherStatus == 0;
        // Hydra lets that pass if nobody was left waiting. Open MPI never does.
        if (firstUnfinalized >= 0 && (servingPmi || !allSucceeded)) {
            return Outcome.failed(new Failure(
                    "rank " + firstUnfinalized + " on "
                            + ranks.machineOf(firstUnfinalized).lenderOf(firstUnfinalized)
                            + " exited without calling MPI_Finalize",
                    "the other ranks cannot go on without it",
                    "call MPI_Finalize before every exit or stop, or MPI_Abort to end the whole job",
                    1));
        }
        if (culprit.isPresent() && (daemonFailure == null || allStarted()))
            return blame(culprit.get().getKey(), culprit.get().getValue());
        if (ofAbort != null) return ofAbort;
        if (allEnded() && launcherStatus == 0) return Outcome.SUCCESS;
        if (daemonFailure != null && (launcherStatus == 0 || !allStarted())) return Outcome.failed(daemonFailure);
        return ofLauncher(launcherStatus);
    }

    private Outcome ofLauncher(int status) {
        String words = launcher == null || launcher.words().isEmpty()
                ? "mpiexec ended with status " + status
                : launcher.words();
        if (started.isEmpty() || (!allStarted() && status == 0)) {
            return Outcome.failed(Failure.cannot(
                    "mpiexec did not start the job",
                    words,
                    "check any --mpiexec-arg and MPI settings; `potluck doctor` checks the rest"));
        }
        if (launcher == null) {
            return Outcome.failed(Failure.cannot(
                    "the job ended before all its ranks had",
                    "a daemon of the launcher went away, and the launcher did not end",
                    "run `potluck doctor`, and the job with --verbose"));
        }
        return abortedWith(status, words);
    }

    private static Outcome abortedWith(int status, String cause) {
        // As after MPI_Abort with 0.
        if (status == 0) return Outcome.SUCCESS;
        return Outcome.failed(new Failure(
                "the job was aborted with status " + status, cause, "see the program's own messages above", status));
    }

    /** The lowest is the likeliest cause; among equals, the first to be reported. */
    private static int weight(WaitStatus status) {
        int signal = status.signal();
        return signal == 0 ? 2 : FAULTS.contains(Signals.name(signal)) ? 0 : signal == Signals.KILL ? 1 : 2;
    }

    /** Where no failure follows from another, the worst counts, as under Slurm: any signal, or else the highest status. */
    private static int severity(WaitStatus status) {
        return status.signal() == 0 ? status.code() : 256 + status.signal();
    }

    private Outcome blame(int rank, WaitStatus status) {
        RankMap.MachineRanks machine = ranks.machineOf(rank);
        String node = machine.lenderOf(rank);
        return blame(isScript ? "the script" : "rank " + rank + " on " + node, node, machine, status);
    }

    private static Outcome blame(String who, String node, RankMap.MachineRanks machine, WaitStatus status) {
        int signal = status.signal();
        if (signal == 0) return Outcome.exited(who, status.code());

        String cause = signal == Signals.SEGMENTATION_FAULT
                ? "a segmentation fault: it touched memory that is not its own"
                : "the program crashed, or was sent that signal";
        String remedy = "to find the mistake that led there, compile with -g -fsanitize=address and run it again";
        if (signal == Signals.ILLEGAL_INSTRUCTION) {
            cause = "it met an instruction that the processor does not have"
                    + (machine.missingFeatures().isEmpty()
                            ? ""
                            : "; unlike this machine, " + node + " lacks "
                                    + String.join(", ", machine.missingFeatures()));
            remedy = "compile without -march=native, so that the program runs on every node";
        } else if (signal == Signals.KILL) {
            cause = "somebody killed it, or the machine ran out of memory";
            remedy = "use less memory for each rank, or more nodes";
        } else if (Signals.isForUsers(signal)) {
            cause = "it was sent that signal, and has no handler for it";
            remedy = "handle the signal in the program, or do not send it";
        }
        return Outcome.failed(new Failure(
                who + " was killed by " + Signals.name(signal) + " (signal " + signal + ")",
                cause,
                remedy,
                status.shellStatus()));
    }

    /** What the launcher printed, if the outcome does not repeat it and it may still matter. */
    String warnings() {
        boolean wentWell = statuses.values().stream().allMatch(WaitStatus::succeeded);
        return wentWell && launcher != null && launcher.status().succeeded() ? launcher.words() : "";
    }
}
