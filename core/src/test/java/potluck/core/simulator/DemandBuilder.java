package potluck.core.simulator;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.core.NodeId;
import potluck.core.reservation.Demand;
import potluck.core.reservation.ResourceVector;

/** Lets a test name only the parts of a {@link Demand} that it is about. */
public final class DemandBuilder {
    private final int minRanks;
    private final List<Set<NodeId>> groups = new ArrayList<>();
    private final Set<NodeId> eligible;
    private int maxRanks;
    private int ranksPerNode;
    private int cpusPerRank = 1;
    private boolean eachNode;
    private @Nullable NodeId home;
    private @Nullable NodeId near;
    private long waitMillis = -1;
    private long memoryPerRank;
    private long memoryPerNode;
    private boolean wholeNodes;
    private long runMillis;
    private long patienceMillis;

    public DemandBuilder(int ranks, Set<NodeId> eligible) {
        this.minRanks = ranks;
        this.maxRanks = ranks;
        this.eligible = new HashSet<>(eligible);
    }

    public static Set<NodeId> ids(String... names) {
        return Set.copyOf(Stream.of(names).map(NodeId::new).toList());
    }

    public DemandBuilder upTo(int ranks) {
        maxRanks = ranks;
        return this;
    }

    public DemandBuilder ranksPerNode(int ranks) {
        ranksPerNode = ranks;
        return this;
    }

    public DemandBuilder cpusPerRank(int cpus) {
        cpusPerRank = cpus;
        return this;
    }

    public DemandBuilder eachNode() {
        eachNode = true;
        return this;
    }

    public DemandBuilder home(String name) {
        home = new NodeId(name);
        return this;
    }

    public DemandBuilder near(String name) {
        near = new NodeId(name);
        return this;
    }

    public DemandBuilder on(String... names) {
        eligible.clear();
        eligible.addAll(ids(names));
        return this;
    }

    public DemandBuilder excluding(String... names) {
        eligible.removeAll(ids(names));
        return this;
    }

    public DemandBuilder group(String... names) {
        groups.add(ids(names));
        return this;
    }

    public DemandBuilder waitMillis(long millis) {
        waitMillis = millis;
        return this;
    }

    public DemandBuilder memoryPerRank(long bytes) {
        memoryPerRank = bytes;
        return this;
    }

    public DemandBuilder memoryPerNode(long bytes) {
        memoryPerNode = bytes;
        return this;
    }

    public DemandBuilder wholeNodes() {
        wholeNodes = true;
        return this;
    }

    public DemandBuilder timeLimit(long millis) {
        runMillis = millis;
        return this;
    }

    public DemandBuilder patience(long millis) {
        patienceMillis = millis;
        return this;
    }

    public Demand build() {
        return new Demand(
                minRanks,
                maxRanks,
                ranksPerNode,
                new ResourceVector(cpusPerRank, memoryPerRank, 0),
                eachNode,
                home,
                near,
                eligible,
                groups,
                waitMillis,
                ResourceVector.ofMemory(memoryPerNode),
                wholeNodes,
                runMillis,
                patienceMillis);
    }

    /** The other demand, on this one's eligible nodes. */
    Demand like(Demand other) {
        return new Demand(
                other.minRanks(),
                other.maxRanks(),
                other.ranksPerNode(),
                other.perRank(),
                other.eachNode(),
                other.home(),
                other.near(),
                eligible,
                other.preferredGroups(),
                other.waitMillis(),
                other.perNode(),
                other.wholeNodes(),
                other.runMillis(),
                other.patienceMillis());
    }
}
