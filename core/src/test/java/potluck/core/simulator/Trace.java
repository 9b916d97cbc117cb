package potluck.core.simulator;

import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import potluck.core.NodeId;
import potluck.core.reservation.Effect;

/** The latest steps and faults. They are put into words only when something fails. */
final class Trace {
    private record Line(long atMillis, NodeId node, Object what, List<Effect> effects) {}

    private final Queue<Line> lines = new ArrayDeque<>();
    private final int capacity;

    Trace(int capacity) {
        this.capacity = capacity;
    }

    void add(long atMillis, NodeId node, Object what, List<Effect> effects) {
        if (lines.size() == capacity) lines.remove();
        lines.add(new Line(atMillis, node, what, effects));
    }

    @Override
    public String toString() {
        StringBuilder text = new StringBuilder();
        for (Line line : lines) {
            text.append("%8d %s: %s%n".formatted(line.atMillis, line.node, line.what));
            for (Effect effect : line.effects)
                text.append("           -> ").append(effect).append('\n');
        }
        return text.toString();
    }
}
