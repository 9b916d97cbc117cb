package potluck.dialect;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import potluck.protocol.local.NodeSummary;

/** What {@code sinfo} and {@code scontrol} can show of nodes. */
final class NodeFields {
    /** Nodes that are alike in all that is shown of them, and the pool's limit on a job's time. */
    record Group(List<NodeSummary> nodes, Duration longestRun) {
        NodeSummary first() {
            return nodes.get(0);
        }

        long count(Predicate<NodeSummary> which) {
            return nodes.stream().filter(which).count();
        }

        int sum(ToIntFunction<NodeSummary> each) {
            return nodes.stream().mapToInt(each).sum();
        }
    }

    /** The letters of the fields that add nodes up, and so do not tell them apart. */
    static final List<String> SUMS = List.of("N", "D", "A", "F", "C");

    private static final Map<String, String> IN_FULL = Map.of("mix", "mixed", "alloc", "allocated", "drain", "drained");

    static final Fields<Group> ALL = new Fields<Group>()
            .with("P partition PARTITION", "", group -> SlurmPool.PARTITION + "*")
            .with("R partitionname PARTITION", "", group -> SlurmPool.PARTITION)
            .with("a available AVAIL", "", group -> "up")
            .with("l time TIMELIMIT", "", NodeFields::limit)
            .with("N nodelist NODELIST", "", NodeFields::names)
            .with("n nodehost HOSTNAMES", "", group -> group.first().name())
            .with("o nodeaddr NODE_ADDR", "", group -> group.first().address())
            .with("D nodes NODES", "", group -> group.nodes().size())
            .with("A nodeai NODES(A/I)", "", NodeFields::usedAndIdle)
            .with("F nodeaiot NODES(A/I/O/T)", "", NodeFields::nodesByUse)
            .with("t statecompact STATE", "", group -> state(group.first()))
            .with("T statelong STATE", "", group -> fullState(group.first()))
            .with("E reason REASON", "", group -> reason(group.first()))
            .with("c cpus CPUS", "", group -> group.first().slots())
            .with("C cpusstate CPUS(A/I/O/T)", "", NodeFields::cpusByUse)
            .with("- cpusalloc CPUS_ALLOCATED", "", group -> usedCpus(group.first()))
            .with("z socketcorethread S:C:T", "", group -> group.first().slots() + ":1:1")
            .with("m memory MEMORY", "", group -> group.first().memory() >> 20)
            .with(
                    "G gres GRES",
                    "",
                    group -> group.first().gpus().isEmpty()
                            ? "(null)"
                            : "gpu:" + group.first().gpus().size())
            .with("- arch ARCH", "", group -> group.first().arch())
            .with("f features AVAIL_FEATURES", "", NodeFields::tags)
            // What Slurm shows where nothing is set.

            .with("e freemem FREE_MEM", "", group -> "N/A")
            .with("O cpusload CPU_LOAD", "", group -> "N/A")
            .with("d disk TMP_DISK", "", group -> 0)
            .with("w weight WEIGHT", "", group -> 1)
            .with("s size JOB_SIZE", "", group -> "1-infinite")
            .with("r root ROOT", "", group -> "no")
            .with("h oversubscribe OVERSUBSCRIBE", "", group -> "NO")
            .with("g groups GROUPS", "", group -> "all");

    private NodeFields() {}

    private static String limit(Group group) {
        return group.longestRun().isZero() ? "infinite" : SlurmTimes.shortSpan(group.longestRun());
    }

    private static String names(Group group) {
        return HostLists.compress(group.nodes().stream().map(NodeSummary::name).toList());
    }

    private static String tags(Group group) {
        return group.first().tags().isEmpty()
                ? "(null)"
                : String.join(",", group.first().tags());
    }

    private static boolean takesJobs(NodeSummary node) {
        return node.answering() && node.state().equals("ready");
    }

    private static int usedCpus(NodeSummary node) {
        return takesJobs(node) ? node.slots() - node.free() : 0;
    }

    static String state(NodeSummary node) {
        if (!takesJobs(node)) return node.answering() ? "drain" : "down*";
        return usedCpus(node) == 0 ? "idle" : node.free() == 0 ? "alloc" : "mix";
    }

    static String fullState(NodeSummary node) {
        return Objects.requireNonNullElse(IN_FULL.get(state(node)), state(node));
    }

    private static String reason(NodeSummary node) {
        return takesJobs(node) ? "none" : node.answering() ? node.state() : "Not responding";
    }

    private static String usedAndIdle(Group group) {
        return group.count(node -> usedCpus(node) > 0) + "/"
                + group.count(node -> state(node).equals("idle"));
    }

    private static String nodesByUse(Group group) {
        return usedAndIdle(group) + "/" + group.count(node -> !takesJobs(node)) + "/"
                + group.nodes().size();
    }

    private static String cpusByUse(Group group) {
        return group.sum(NodeFields::usedCpus) + "/" + group.sum(node -> takesJobs(node) ? node.free() : 0) + "/"
                + group.sum(node -> takesJobs(node) ? 0 : node.slots()) + "/" + group.sum(NodeSummary::slots);
    }
}
