package potluck.mesh.membership;

import java.util.Collection;
import java.util.Comparator;

/** Keeps node names unique with nobody to hand them out. */
final class NodeNames {
    private static final int MAX_STEM = 56;

    private NodeNames() {}

    /** {@code wanted} if it is free, else the first free one of wanted-2, wanted-3 and so on. */
    static String unique(String wanted, Collection<String> taken) {
        String stem = wanted.substring(0, Math.min(wanted.length(), MAX_STEM));
        String name = wanted;
        for (int suffix = 2; taken.contains(name); suffix++) name = stem + "-" + suffix;
        return name;
    }

    /** Both sides of a clash reach the same answer. */
    static boolean mustYield(NodeInfo self, NodeInfo other) {
        return self.name().equals(other.name())
                && Comparator.comparingLong(NodeInfo::seniority)
                                .thenComparing(NodeInfo::id)
                                .compare(self, other)
                        > 0;
    }
}
