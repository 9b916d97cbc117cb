package potluck.platform.host;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class CoresTest {
    private final Cores cores = new Cores(List.of(List.of(0, 4), List.of(1, 5), List.of(2, 6), List.of(3, 7)));

    @Test
    void slotsGetWholeCoresOfTheirOwn() {
        assertThat(cores.forSlots(List.of(1, 3), 4)).containsExactly(1, 5, 3, 7);
        assertThat(cores.forSlots(List.of(0), 2)).containsExactly(0, 4, 1, 5);
        assertThat(cores.forSlots(List.of(2), 3)).containsExactly(2, 6, 3, 7);
    }

    @Test
    void moreSlotsThanCoresAreNotPinned() {
        assertThat(cores.forSlots(List.of(5), 8)).isEmpty();
    }

    @Test
    void aJobWithEveryCoreIsNotPinned() {
        assertThat(cores.forSlots(List.of(0, 1), 2)).isEmpty();
    }
}
