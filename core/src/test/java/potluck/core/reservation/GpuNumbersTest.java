package potluck.core.reservation;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class GpuNumbersTest {
    @Test
    void guestsGetOnlyLentOnesAndOwnJobsLeaveThoseForLast() {
        GpuNumbers gpus = new GpuNumbers();
        gpus.keep(Set.of(1));
        assertThat(gpus.free(3, true)).containsExactly(1, 0, 2);
        gpus.take(List.of(0));
        assertThat(gpus.free(3, false)).containsExactly(2);
        assertThat(gpus.isAnyTaken(List.of(2, 0))).isTrue();
        gpus.giveBack(List.of(0));
        assertThat(gpus.free(3, false)).containsExactly(0, 2);
    }
}
