package potluck.coordinator;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class PeerTimesTest {
    private final PeerTimes times = new PeerTimes();

    @Test
    void aTimeKeepsItsAgeWhateverThePeersClockSays() {
        times.answered(9_000_000, 50_000);
        assertThat(times.ours(8_990_000)).isEqualTo(40_000);
        assertThat(times.ours(9_500_000)).isEqualTo(50_000);
    }

    @Test
    void neitherASlowAnswerNorSettingTheClockMovesAKnownTime() {
        times.answered(9_000_000, 50_000);
        long started = times.ours(8_990_000);
        times.answered(9_001_400, 51_000);
        assertThat(times.ours(8_990_000)).isEqualTo(started);
        times.answered(2000, 52_000);
        assertThat(times.ours(8_990_000)).isEqualTo(started);
        assertThat(times.ours(1500)).isEqualTo(51_500);
    }
}
