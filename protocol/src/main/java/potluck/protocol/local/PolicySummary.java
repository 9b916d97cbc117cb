package potluck.protocol.local;

import java.util.List;

/** The pool's policy. A limit of 0 means none. */
public record PolicySummary(
        long serial,
        int maxRanks,
        int maxSlots,
        long maxTimeSeconds,
        long maxPatienceSeconds,
        List<String> evicted,
        int retiredInvites,
        boolean closed,
        int maxGpus) {}
