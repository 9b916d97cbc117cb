package potluck.agent.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.function.BiFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import potluck.mesh.TestNodeInfo;
import potluck.mesh.membership.NodeInfo;
import potluck.node.TestPaths;
import potluck.node.jobnet.Reach.Outcome;

class PathChecksTest {
    private static final List<NodeInfo> FOUR = List.of(
            TestNodeInfo.node("ash", 1),
            TestNodeInfo.node("birch", 2),
            TestNodeInfo.node("cedar", 3),
            TestNodeInfo.node("elm", 4));

    private static List<String> verdicts(List<NodeInfo> nodes, BiFunction<String, String, Outcome> outcome) {
        return PathChecks.of(TestPaths.survey(nodes, outcome)).findings().stream()
                .map(finding -> finding.status() + " " + finding.check() + " " + finding.nodes())
                .toList();
    }

    @Test
    void aSoundPoolBlamesNobody() {
        assertThat(verdicts(FOUR, TestPaths.firewallOn())).containsExactly("ok reachability []");
    }

    @ParameterizedTest
    @CsvSource({"2, ash", "2, birch", "4, ash", "4, cedar"})
    void firewallAndNatAreBlamedOnTheirNodeWhoeverAsks(int size, String name) {
        String expected = "warning reachability [" + name + "]";

        assertThat(verdicts(FOUR.subList(0, size), TestPaths.firewallOn(name))).containsExactly(expected);
        assertThat(verdicts(FOUR.subList(0, size), TestPaths.natOn(name))).containsExactly(expected);
    }

    @Test
    void theOneOpenNodeIsNotBlamedForTheOthersFirewalls() {
        assertThat(verdicts(FOUR, TestPaths.firewallOn("ash", "birch", "cedar")))
                .containsExactlyInAnyOrder(
                        "warning reachability [ash]", "warning reachability [birch]", "warning reachability [cedar]");
    }

    @Test
    void lostLargePacketsAreAMatterOfSize() {
        assertThat(verdicts(FOUR, TestPaths.largePacketsLostTo("birch")))
                .containsExactly("ok reachability []", "error packet-size [birch]");
    }

    @Test
    void aNodeIsBlamedOnceAndLeftOutOfWhatFollows() {
        BiFunction<String, String, Outcome> both = (from, to) ->
                to.equals("elm") ? Outcome.REFUSED : from.equals("elm") ? Outcome.LARGE_PACKETS_LOST : Outcome.OK;

        assertThat(verdicts(FOUR, both)).containsExactly("error reachability [elm]");
        assertThat(PathChecks.of(TestPaths.survey(FOUR, both)).sound().nodes()).isEqualTo(FOUR.subList(0, 3));
    }

    @Test
    void aFirewallIsAnErrorWhereNoOverlayCanBeMade() {
        List<NodeInfo> nodes = List.of(
                FOUR.get(0), new TestNodeInfo("birch", 2).withoutOverlay().build());
        assertThat(verdicts(nodes, TestPaths.firewallOn("birch"))).containsExactly("error reachability [birch]");
    }
}
