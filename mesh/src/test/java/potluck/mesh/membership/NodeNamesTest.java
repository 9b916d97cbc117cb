package potluck.mesh.membership;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import potluck.mesh.TestNodeInfo;
import potluck.platform.settings.Labels;

class NodeNamesTest {
    @Test
    void aTakenNameGetsTheFirstFreeNumber() {
        assertThat(NodeNames.unique("ash", List.of("birch"))).isEqualTo("ash");
        assertThat(NodeNames.unique("ash", List.of("ash", "ash-2", "ash-4"))).isEqualTo("ash-3");
    }

    @Test
    void theLongestNameStaysValid() {
        String longest = "a".repeat(63);

        assertThat(NodeNames.unique(longest, List.of(longest))).endsWith("-2").matches(Labels::isValid);
    }

    @ParameterizedTest
    @CsvSource({"1, 2, false", "2, 1, true", "1, 1, false"})
    void exactlyOneSideOfAClashYields(long ashSeniority, long birchSeniority, boolean ashYields) {
        NodeInfo ash = TestNodeInfo.node("ash", 1).named("lab", ashSeniority);
        NodeInfo birch = TestNodeInfo.node("birch", 2).named("lab", birchSeniority);

        assertThat(NodeNames.mustYield(ash, birch)).isEqualTo(ashYields);
        assertThat(NodeNames.mustYield(birch, ash)).isEqualTo(!ashYields);
    }
}
