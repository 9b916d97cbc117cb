package potluck.mesh.identity;

import static org.assertj.core.api.Assertions.assertThat;
import static potluck.platform.Fixtures.failureOf;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import potluck.platform.settings.Spelling;

class JoinCodeTest {
    @Test
    void thereAre256WordsAndOneSlipMakesNoneIntoAnother() {
        assertThat(JoinCode.WORDS).hasSize(256).doesNotHaveDuplicates();
        assertThat(JoinCode.WORDS.stream()
                        .flatMap(word -> JoinCode.WORDS.stream()
                                .filter(other -> Spelling.distance(word, other) == 1)
                                .map(other -> word + " " + other)))
                .isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "7-tiger-plum-canoe",
                " 7 Tiger Plum CANOE\n",
                "07\u2013tiger\u2011plum\u00a0canoe",
                "7_tiger_plum_canoe"
            })
    void itIsReadAsPeopleTypeIt(String typed) {
        assertThat(JoinCode.parse(typed)).contains(new JoinCode(7, List.of("tiger", "plum", "canoe")));
    }

    @Test
    void aSlipIsFoundBeforeItCostsATry() {
        assertThat(failureOf(() -> JoinCode.parse("7-tigre-plum-canoe")).cause())
                .contains("'tigre'", "'tiger'");
        assertThat(failureOf(() -> JoinCode.parse("7-tiger-plum")).cause()).contains("3 words");
        assertThat(JoinCode.parse("potluck1-abcdef")).isEmpty();
    }
}
