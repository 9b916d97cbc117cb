package potluck.coordinator.watch;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import potluck.core.Failure;
import potluck.core.Signals;
import potluck.core.ranks.RankState;
import potluck.mpi.MixGuard;
import potluck.node.process.CoreFiles;
import potluck.protocol.process.ProcessSpec;
import potluck.protocol.spec.JobSpec;

/** What is known of a rank that a signal has killed. {@code leavesCore} tells whether its node writes core files where it ran. */
record Crash(RankState rank, String node, boolean isLocal, boolean leavesCore) {
    private static final int MAX_FRAMES = 8;

    /** Whether {@code failure} is about this rank. */
    boolean isBlamedBy(Failure failure) {
        return failure.problem().startsWith("rank " + rank.rank() + " on ");
    }

    Failure explain(Failure plain, JobSpec.Origin origin, SourceLines lines) {
        lines.learn(List.of(rank));
        RankState.Stack stack = Objects.requireNonNull(rank.stack());
        List<String> cause = new ArrayList<>();
        List<String> remedy = new ArrayList<>();
        if (stack.overflowed()) {
            cause.add("its stack overflowed"
                    + (origin.stackBytes() == ProcessSpec.Limit.UNLIMITED
                            ? ""
                            : " at " + (origin.stackBytes() >> 10) + " KiB"));
            remedy.add(
                    "put large arrays on the heap, and check any recursion; or raise the limit first, as with `ulimit -s unlimited`");
        } else if (wasStoppedByGuard(stack)) {
            cause.add("it would have passed a long double to another kind of processor");
            remedy.add("use double there, or keep the job on one kind with --on or --exclude");
        } else {
            // A script that ran the program has only passed on its status.
            cause.add(
                    plain.problem().contains("was killed by")
                            ? plain.cause()
                            : "its program was killed by " + Signals.name(stack.fatalSignal()));
            remedy.add(plain.remedy());
        }
        Backtraces.of(rank, lines).stream().limit(MAX_FRAMES).forEach(call -> cause.add("  in " + call));
        lines.adviceFor(rank.places()).ifPresent(remedy::add);
        if (origin.coreBytes() > 0) remedy.add(aboutCore());
        return new Failure(plain.problem(), String.join("\n", cause), String.join("\n", remedy), plain.status());
    }

    private static boolean wasStoppedByGuard(RankState.Stack stack) {
        return Signals.name(stack.fatalSignal()).contains("ABRT")
                && stack.frames().stream()
                        .map(frame -> SourceLines.baseName(frame.place().module()))
                        .dropWhile(module -> module.startsWith("libc.so"))
                        .limit(1)
                        .anyMatch(module -> module.startsWith(MixGuard.NAME));
    }

    private String aboutCore() {
        if (!leavesCore)
            return isLocal
                    ? "this machine hands core files to its system; see /proc/sys/kernel/core_pattern"
                    : "there is no core file, since " + node + " hands those to its own system";
        return "its core file is among the job's files"
                + (isLocal ? "" : ", cut at " + (CoreFiles.MAX_BYTES >> 20) + " MiB")
                + "; open it with: gdb PROGRAM core";
    }
}
