package potluck.mesh.membership;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import potluck.mesh.TestNodeInfo;

class RosterTest {
    @Test
    void aNamesakeIsAnotherMachineWithThisOnesHostname() {
        NodeInfo lab = TestNodeInfo.node("lab", 1);
        NodeInfo student =
                new TestNodeInfo("ada", 1).machine("lab").hostname("lab").build();
        NodeInfo clone = new TestNodeInfo("lab-2", 2).hostname("lab").build();

        assertThat(Rosters.of(lab, student, TestNodeInfo.node("ash", 3)).namesake())
                .isEmpty();
        assertThat(Rosters.of(lab, student, clone).namesake()).contains(clone);
    }
}
