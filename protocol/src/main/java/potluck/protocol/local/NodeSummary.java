package potluck.protocol.local;

import java.util.List;
import potluck.core.NodeId;

/** A row of {@code nodes}. {@code state} is ready, paused or in-use. */
public record NodeSummary(
        String name,
        NodeId id,
        String address,
        int port,
        String state,
        int slots,
        int free,
        String arch,
        boolean sandbox,
        List<String> tags,
        long memory,
        boolean self,
        boolean owner,
        boolean answering) {}
