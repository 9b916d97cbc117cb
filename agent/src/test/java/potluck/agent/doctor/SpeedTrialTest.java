package potluck.agent.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import potluck.mesh.TestNodeInfo;
import potluck.mesh.membership.NodeInfo;
import potluck.platform.Fixtures;
import potluck.protocol.local.Finding;

class SpeedTrialTest {
    private final List<NodeInfo> nodes =
            List.of(TestNodeInfo.node("ash", 1), TestNodeInfo.node("birch", 2), TestNodeInfo.node("cedar", 3));

    private static ToDoubleFunction<NodeInfo> speeds(double ash, double birch, double cedar) {
        return node -> Map.of("ash", ash, "birch", birch, "cedar", cedar).get(node.name());
    }

    @Test
    void theSlowNodeIsBlamed() {
        assertThat(SpeedTrial.run(Fixtures.SCHEDULER, nodes, speeds(1000, 400, 1000)))
                .singleElement()
                .satisfies(finding -> {
                    assertThat(finding.nodes()).containsExactly("birch");
                    assertThat(finding.problem()).startsWith("birch computes at 40% of the usual speed");
                });
    }

    @Test
    void oneFastNodeDoesNotMakeTheRestSlow() {
        assertThat(SpeedTrial.run(Fixtures.SCHEDULER, nodes, speeds(5000, 900, 1000)))
                .extracting(Finding::status)
                .containsExactly("ok");
    }

    @Test
    void aSilentNodeIsNamed() {
        assertThat(SpeedTrial.run(Fixtures.SCHEDULER, nodes, speeds(1000, 1000, 0)))
                .extracting(Finding::problem)
                .containsExactly("cedar did not finish the computation in time");
    }

    @Test
    void aBriefStallIsForgiven() {
        AtomicInteger tries = new AtomicInteger();
        var findings = SpeedTrial.run(
                Fixtures.SCHEDULER,
                nodes,
                node -> node.name().equals("ash") && tries.incrementAndGet() < 3 ? 100 : 1000);

        assertThat(findings).extracting(Finding::status).containsExactly("ok");
    }

    @Test
    void aNodeThatLendsNothingHoldsNobodyBack() {
        var pool = List.of(nodes.get(0), new TestNodeInfo("birch", 2).slots(0).build());

        assertThat(SpeedTrial.run(Fixtures.SCHEDULER, pool, speeds(1000, 100, 0)))
                .extracting(Finding::status)
                .containsExactly("ok");
    }

    @Test
    void nodesOfOneKernelTakeTurns() {
        var containers = IntStream.range(0, 6)
                .mapToObj(i -> new TestNodeInfo("n" + i, i).kernel("one").build())
                .toList();
        List<Thread> threads = new CopyOnWriteArrayList<>();
        SpeedTrial.run(Fixtures.SCHEDULER, containers, node -> {
            threads.add(Thread.currentThread());
            return 1000;
        });

        assertThat(threads).hasSize(6).containsOnly(threads.get(0));
    }
}
