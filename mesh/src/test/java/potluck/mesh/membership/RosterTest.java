package potluck.mesh.membership;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import potluck.mesh.TestNodeInfo;

class RosterTest {
    /** The three come on different threads. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "news view goodbye",
                "news goodbye view",
                "view news goodbye",
                "view goodbye news",
                "goodbye news view",
                "goodbye view news"
            })
    void aNodeThatStopsIsGoneInWhateverOrderItsLastWordsAreHandled(String order) {
        NodeInfo birch = TestNodeInfo.node("birch", 1);
        NodeInfo ash = TestNodeInfo.node("ash", 2);
        Roster roster = Rosters.of(birch, ash);
        roster.viewChanged(List.of(Incarnation.of(ash), Incarnation.of(birch)), 0);
        Map<String, Runnable> events = Map.of(
                "news", () -> roster.heard(ash, 1, 1),
                "view", () -> roster.viewChanged(List.of(Incarnation.of(birch)), 1),
                "goodbye", () -> roster.saidGoodbye(ash.id()));

        for (String event : order.split(" ", -1)) events.get(event).run();

        assertThat(roster.others()).isEmpty();
    }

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
