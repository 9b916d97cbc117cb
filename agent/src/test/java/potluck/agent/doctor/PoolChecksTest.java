package potluck.agent.doctor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import potluck.mesh.TestNodeInfo;
import potluck.mesh.membership.NodeInfo;
import potluck.mesh.network.OtherVersion;
import potluck.protocol.local.Finding;
import potluck.protocol.local.ShareReach;

class PoolChecksTest {
    private final NodeInfo ash = TestNodeInfo.node("ash", 1);

    @Test
    void aSilentAgentIsAnError() {
        assertThat(PoolChecks.answers(List.of(ash, TestNodeInfo.node("birch", 2)), Set.of(ash.id())))
                .extracting(Finding::status, Finding::nodes)
                .containsExactly(tuple("error", List.of("birch")));
    }

    @Test
    void theOlderVersionIsBlamedByNumberNotByText() {
        var nodes = List.of(
                new TestNodeInfo("birch", 2).release("0.9.0").build(),
                new TestNodeInfo("cedar", 3).release("0.10.0").glibc("2.40").build(),
                new TestNodeInfo("elm", 4).release("0.10.0").glibc("2.9").build());

        assertThat(PoolChecks.versions(ash, nodes, List.of()))
                .flatExtracting(Finding::nodes)
                .containsExactly("birch", "elm");
    }

    @Test
    void ofTwoProtocolsTheOlderSideIsToUpgrade() {
        var others = List.of(new OtherVersion("birch", 1), new OtherVersion("cedar", 99));

        assertThat(PoolChecks.versions(ash, List.of(ash), others))
                .extracting(Finding::status, Finding::nodes)
                .containsExactly(tuple("error", List.of("birch")), tuple("error", List.of("ash")));
    }

    @Test
    void aShareThatNobodyReadsIsItsOwnNodesFault() {
        var birch = new ShareReach("birch", false, "no such directory");

        assertThat(PoolChecks.share("ash", List.of(birch, new ShareReach("cedar", true, ""))))
                .flatExtracting(Finding::nodes)
                .containsExactly("birch");
        assertThat(PoolChecks.share("ash", List.of(birch, new ShareReach("cedar", false, ""))))
                .flatExtracting(Finding::nodes)
                .containsExactly("ash");
    }
}
