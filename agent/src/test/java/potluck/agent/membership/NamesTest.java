package potluck.agent.membership;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import potluck.agent.TestNode;
import potluck.agent.settings.Labels;

class NamesTest {
    @Test
    void aTakenNameGetsTheFirstFreeNumber() {
        assertThat(Names.unique("ash", List.of("birch"))).isEqualTo("ash");
        assertThat(Names.unique("ash", List.of("ash", "ash-2", "ash-4"))).isEqualTo("ash-3");
    }

    @Test
    void theLongestNameStaysValid() {
        String longest = "a".repeat(63);

        assertThat(Names.unique(longest, List.of(longest))).endsWith("-2").matches(Labels::isValid);
    }

    @ParameterizedTest
    @CsvSource({"1, 2, false", "2, 1, true", "1, 1, false"})
    void exactlyOneSideOfAClashYields(long ashSeniority, long birchSeniority, boolean ashYields) {
        NodeInfo ash = TestNode.node("ash", 1).named("lab", ashSeniority);
        NodeInfo birch = TestNode.node("birch", 2).named("lab", birchSeniority);

        assertThat(Names.mustYield(ash, birch)).isEqualTo(ashYields);
        assertThat(Names.mustYield(birch, ash)).isEqualTo(!ashYields);
    }
}
