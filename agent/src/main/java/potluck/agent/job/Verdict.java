package potluck.agent.job;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import potluck.agent.mpi.Launcher;
import potluck.agent.process.Supervised;
import potluck.core.Failure;
import potluck.core.Signals;
import potluck.mesh.membership.NodeInfo;

/** Weighs what ranks, daemons and the launcher report, and finds what ended the job. */
final class Verdict {
    // These come from a rank's own fault. The other ranks then fail in ways that only follow from it.
    private static final Set<String> FAULTS = Set.of("SIGSEGV", "SIGILL", "SIGFPE", "SIGBUS");

    private static final String OWN_STATUS = "the program itself chose that status";

    private final Layout layout;
    private final Set<Integer> started = new HashSet<>();
    private final Map<Integer, Integer> statuses = new LinkedHashMap<>();
    private Supervised.@Nullable Ending launcher;
    private @Nullable Failure daemonFailure;
    private volatile boolean mismatch;

    Verdict(Layout layout) {
        this.layout = layout;
    }

    /** True when this was the last rank to start. */
    boolean rankStarted(int rank) {
        return started.add(rank) && allStarted();
    }

    boolean allStarted() {
        return started.size() >= layout.launch().ranks();
    }

    void rankEnded(int rank, int status) {
        statuses.putIfAbsent(rank, status);
    }

    boolean allEnded() {
        return statuses.size() >= layout.launch().ranks();
    }

    void launcherEnded(Supervised.Ending ending) {
        launcher = ending;
        mismatch |= ending.words().contains(Launcher.MISMATCH_TOKEN);
    }

    /** True if the job cannot go on: the daemon has gone, and its ranks are not accounted for. */
    boolean daemonEnded(Host host, Supervised.Ending ending) {
        List<Integer> ranks = IntStream.range(host.firstRank(), host.firstRank() + host.ranks())
                .boxed()
                .toList();
        boolean neverStarted = !started.containsAll(ranks);
        if (statuses.keySet().containsAll(ranks) || (!neverStarted && ending.status() == 0)) return false;
        if (daemonFailure == null && (neverStarted || Signals.of(ending.status()) != 0)) {
            daemonFailure = Failure.cannot(
                    "the launcher's daemon " + (neverStarted ? "failed to start" : "died") + " on "
                            + host.runner().name(),
                    (ending.words().isEmpty() ? "" : ending.words() + "\n") + "it ended with status " + ending.status(),
                    "run `potluck doctor`; to do without that node, add --exclude "
                            + host.runner().name());
        }
        return true;
    }

    /** Called from the threads that carry output. */
    void sawStderr(byte[] bytes, int length) {
        if (!mismatch && length < 8192)
            mismatch = new String(bytes, 0, length, ISO_8859_1).contains(Launcher.MISMATCH_TOKEN);
    }

    Outcome outcome() {
        Optional<Map.Entry<Integer, Integer>> culprit = statuses.entrySet().stream()
                .filter(each -> each.getValue() != 0)
                .min(Comparator.comparing(each -> weight(each.getValue())));
        int launcherStatus = launcher == null ? 0 : launcher.status();
        if (mismatch && (culprit.isPresent() || launcherStatus != 0)) {
            return Outcome.failed(Failure.cannot(
                    "the job started a program that is built with another MPI than its launcher",
                    "each rank would have run alone, as rank 0 of 1",
                    "run the program itself, name it in the script's text, or choose its MPI with --mpi PREFIX"));
        }
        if (culprit.isPresent() && (daemonFailure == null || allStarted()))
            return Outcome.failed(blame(culprit.get().getKey(), culprit.get().getValue()));
        if (allEnded() && launcherStatus == 0) return Outcome.SUCCESS;
        if (daemonFailure != null && (launcherStatus == 0 || !allStarted())) return Outcome.failed(daemonFailure);
        String words = launcher == null || launcher.words().isEmpty()
                ? "mpiexec ended with status " + launcherStatus
                : launcher.words();
        if (started.isEmpty() || (!allStarted() && launcherStatus == 0)) {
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
        // As after MPI_Abort with 0.
        if (launcherStatus == 0) return Outcome.SUCCESS;
        return Outcome.failed(new Failure(
                "the job was aborted with status " + launcherStatus,
                words,
                "see the program's own messages above",
                launcherStatus));
    }

    /** Whether {@code failure} only reports a status that the program chose. */
    static boolean isProgramsOwn(Failure failure) {
        return failure.cause().equals(OWN_STATUS);
    }

    /** The lowest is the likeliest cause; among equals, the first to be reported. */
    private static int weight(int status) {
        int signal = Signals.of(status);
        return signal == 0 ? 2 : FAULTS.contains(Signals.name(signal)) ? 0 : signal == Signals.KILL ? 1 : 2;
    }

    private Failure blame(int rank, int status) {
        NodeInfo node = layout.nodeOf(rank);
        String who = "rank " + rank + " on " + node.name();
        int signal = Signals.of(status);
        if (signal == 0)
            return new Failure(who + " exited with status " + status, OWN_STATUS, "see its own messages above", status);
        String problem = who + " was killed by " + Signals.name(signal) + " (signal " + signal + ")";
        if (signal == Signals.ILLEGAL_INSTRUCTION) {
            List<String> lacking = layout.self().machine().features().stream()
                    .filter(feature -> !node.machine().features().contains(feature))
                    .toList();
            return new Failure(
                    problem,
                    "it met an instruction that the processor does not have"
                            + (lacking.isEmpty()
                                    ? ""
                                    : "; unlike this machine, " + node.name() + " lacks " + String.join(", ", lacking)),
                    "compile without -march=native, so that the program runs on every node",
                    status);
        }
        if (signal == Signals.KILL)
            return new Failure(
                    problem,
                    "somebody killed it, or the machine ran out of memory",
                    "use less memory for each rank, or more nodes",
                    status);
        return new Failure(
                problem,
                signal == 11
                        ? "a segmentation fault: it touched memory that is not its own"
                        : "the program crashed, or was sent that signal",
                "compile with -g -fsanitize=address and run it again to find the place",
                status);
    }

    /** What the launcher printed, if the outcome does not repeat it and it may still matter. */
    String warnings() {
        return launcher != null
                        && launcher.status() == 0
                        && statuses.values().stream().allMatch(status -> status == 0)
                ? launcher.words()
                : "";
    }
}
