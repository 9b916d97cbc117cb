package potluck.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class QuantitiesTest {
    @ParameterizedTest
    @CsvSource({"90s, 90000, 1m30s", "1h30m, 5400000, 1h30m", "5ms, 5, 5ms", "2d1s, 172801000, 2d1s", "0, 0, 0s"})
    void durations(String text, long millis, String formatted) {
        assertThat(Quantities.duration(text)).hasMillis(millis);
        assertThat(Quantities.format(Duration.ofMillis(millis))).isEqualTo(formatted);
    }

    @ParameterizedTest
    @CsvSource({
        "1:30:00",
        "90min",
        "1.5h",
        "1h 30m",
        "1 hour 30 minutes",
        "1H30M",
        "90:00",
        "0-1:30",
        "0-01:30:00",
        "5400 sec"
    })
    void anHourAndAHalfAsPeopleTypeIt(String text) {
        assertThat(Quantities.duration(text)).hasMinutes(90);
    }

    @Test
    void daysComeBeforeADash() {
        assertThat(Quantities.duration("2-12")).hasHours(60);
    }

    @ParameterizedTest
    @CsvSource({"512M, 536870912", "4g, 4294967296", "1.5 GiB, 1610612736", "1KB, 1024"})
    void sizes(String text, long bytes) {
        assertThat(Quantities.size(text)).isEqualTo(bytes);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "10", "-5s", "1.5", "1:75", "1:30:", "1h 30", "30s1m", "0G", "99999999999999999999s"})
    void neitherIsGuessedAt(String text) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Quantities.duration(text))
                .withMessageContaining("with a unit");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Quantities.size(text))
                .withMessageContaining("with a unit");
    }

    @ParameterizedTest
    @ValueSource(strings = {"300M", "1500M", "1.5G", "1.1G", "4G", "512K", "2T"})
    void aSizeIsShownAsItWasTyped(String typed) {
        assertThat(Quantities.formatSize(Quantities.size(typed))).isEqualTo(typed);
    }
}
