package potluck.node.jobnet;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import potluck.core.Failure;
import potluck.mesh.TestNodeInfo;
import potluck.mesh.membership.NodeInfo;
import potluck.node.TestPaths;
import potluck.platform.host.Nic;

class SurveyTest {
    private final NodeInfo ash = TestNodeInfo.node("ash", 1);
    private final NodeInfo birch = TestNodeInfo.node("birch", 2);
    private final List<NodeInfo> nodes = List.of(ash, birch, TestNodeInfo.node("cedar", 3));

    private Failure birchsFault(List<NodeInfo> machines, BiFunction<String, String, Reach.Outcome> outcome) {
        List<Survey.Obstacle> obstacles = TestPaths.survey(machines, outcome).obstacles();
        assertThat(obstacles).extracting(obstacle -> obstacle.node().name()).containsExactly("birch");
        return obstacles.get(0).failure();
    }

    @Test
    void aFirewallIsNamedWithDirectionAndRemedy() {
        Failure failure = birchsFault(nodes, TestPaths.firewallOn("birch"));

        assertThat(failure.problem()).isEqualTo("ash cannot connect to birch (192.0.2.2)");
        assertThat(failure.remedy()).startsWith("on birch, open a range of TCP ports");
    }

    @Test
    void natIsNamedRatherThanItsSymptom() {
        Failure failure = birchsFault(nodes, TestPaths.natOn("birch"));

        assertThat(failure.problem()).startsWith("birch is behind NAT");
        assertThat(failure.cause()).contains("from 198.51.100.1");
    }

    @Test
    void lostPacketsAreNamedInTheirDirectionWhoeverCalled() {
        String problem = "full-size packets from ash to birch are lost";

        assertThat(birchsFault(nodes, TestPaths.largePacketsLostTo("birch")).problem())
                .isEqualTo(problem);
        assertThat(Diagnosis.of(birch, ash, new Reach("192.0.2.1", Reach.Outcome.LARGE_REPLIES_LOST, ""))
                        .problem())
                .isEqualTo(problem);
    }

    @Test
    void aSilentAgentIsWorthAnotherTry() {
        assertThat(birchsFault(
                                nodes,
                                (from, to) -> from.equals("birch") || to.equals("birch") ? null : Reach.Outcome.OK)
                        .status())
                .isEqualTo(75);
    }

    @Test
    void aNodeOnLoopbackIsToldSo() {
        assertThat(birchsFault(List.of(ash, new TestNodeInfo("birch", 2).nics().build()), TestPaths.firewallOn())
                        .problem())
                .isEqualTo("birch has no network for ranks");
    }

    @Test
    void onlyAnInterfaceThatOthersReachIsUsable() {
        Nic docker = new Nic("docker0", "172.17.0.1", 16, 1500, 0);
        Nic real = birch.rankNics().get(0);
        NodeInfo both = new TestNodeInfo("birch", 2).nics(docker, real).build();
        Survey survey = new Survey(
                List.of(ash, both),
                Map.of(
                        new Probes.Pair(ash.id(), both.id()),
                        List.of(
                                new Reach(docker.address(), Reach.Outcome.STRANGER, ""),
                                new Reach(real.address(), Reach.Outcome.OK, "")),
                        new Probes.Pair(both.id(), ash.id()),
                        List.of(new Reach("192.0.2.1", Reach.Outcome.OK, ""))));

        assertThat(survey.usable(both)).containsExactly(real);
        assertThat(survey.obstacles()).isEmpty();
    }

    @Test
    void ofManyMachinesEachTestsOnlyAFewAndTheRightOnesAreBlamed() {
        List<NodeInfo> many = IntStream.range(0, 250)
                .mapToObj(i -> TestNodeInfo.node("pc" + i, i + 1))
                .toList();
        Set<String> closed = Set.of("pc7", "pc8", "pc100", "pc249");
        Map<Probes.Pair, List<Reach>> results = new HashMap<>(
                TestPaths.survey(many, (from, to) -> closed.contains(to) ? Reach.Outcome.NO_ANSWER : Reach.Outcome.OK)
                        .results());
        results.keySet().retainAll(Set.copyOf(Survey.pairsOf(many)));
        assertThat(results).hasSizeLessThan(12 * many.size());
        assertThat(new Survey(many, results).obstacles())
                .extracting(obstacle -> obstacle.node().name())
                .containsExactlyInAnyOrderElementsOf(closed);
    }
}
