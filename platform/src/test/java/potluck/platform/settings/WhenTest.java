package potluck.platform.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.LocalTime;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class WhenTest {
    @ParameterizedTest
    @CsvSource({
        "always, 00:00, true", "9:00-17:00, 09:00, true", "9:00-17:00, 17:00, false", "18:00-07:30, 23:59, true",
        "18:00-07:30, 07:29, true", "18:00-07:30, 12:00, false", "20:00 - 24:00, 23:59, true",
                "20:00-24:00, 00:00, false",
        "08:00-08:00, 07:59, true"
    })
    void includes(String text, LocalTime time, boolean included) {
        assertThat(When.parse(text).includes(time)).isEqualTo(included);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "night", "18-7", "24:30-07:00", "18:60-19:00"})
    void refuses(String text) {
        assertThatIllegalArgumentException().isThrownBy(() -> When.parse(text)).withMessageContaining("18:00-07:30");
    }
}
