package potluck.coordinator.watch;

import java.util.ArrayList;
import java.util.List;
import potluck.core.ranks.RankState;
import potluck.core.ranks.RankState.Frame;

/** Words for a rank's stack, without the insides of MPI and of the C library's start. */
final class Backtraces {
    private Backtraces() {}

    /** The innermost first. A function that calls itself stands once. */
    static List<String> of(RankState rank, SourceLines lines) {
        List<Frame> frames = rank.stack() == null ? List.of() : rank.stack().frames();
        int first = 0;
        int end = frames.size();
        for (int i = 0; i < frames.size(); i++) {
            if (moduleOf(frames.get(i)).startsWith("libmpi")) first = i + 1;
        }
        boolean inMpi = first > 0;
        while (end > first + 1 && isStart(frames.get(end - 1), lines)) end--;
        List<String> calls = new ArrayList<>();
        if (inMpi)
            calls.add(
                    rank.phase() == RankState.Phase.IN_MPI && rank.call() != null
                            ? rank.call().name()
                            : describe(frames.get(first - 1), lines));
        for (int i = first; i < end; i++) {
            String call = describe(frames.get(i), lines);
            boolean repeats = i > first && frames.get(i).equals(frames.get(i - 1));
            if (!repeats) calls.add(call);
            else calls.set(calls.size() - 1, call + ", again and again");
        }
        return calls;
    }

    private static String moduleOf(Frame frame) {
        return SourceLines.baseName(frame.place().module());
    }

    private static boolean isStart(Frame frame, SourceLines lines) {
        return moduleOf(frame).startsWith("libc.so") || functionOf(frame, lines).equals("_start");
    }

    private static String functionOf(Frame frame, SourceLines lines) {
        String function = lines.sourceOf(frame.place()).function();
        return function.isEmpty() ? frame.symbol() : function;
    }

    private static String describe(Frame frame, SourceLines lines) {
        String function = functionOf(frame, lines);
        String line = lines.sourceOf(frame.place()).line();
        if (!line.isEmpty()) return function + " at " + line;
        if (frame.place().module().isEmpty()) return "an unknown place";
        return (function.isEmpty() ? "a function" : function) + " in " + moduleOf(frame);
    }
}
