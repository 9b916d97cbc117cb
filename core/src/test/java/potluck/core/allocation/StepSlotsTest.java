package potluck.core.allocation;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import potluck.core.NodeId;
import potluck.core.reservation.Allotment;

class StepSlotsTest {
    private static final NodeId ASH = new NodeId("ash");
    private static final NodeId BIRCH = new NodeId("birch");
    private static final Set<NodeId> BOTH = Set.of(ASH, BIRCH);

    // Two ranks of two slots on each.
    private final StepSlots slots = new StepSlots(List.of(new Allotment(ASH, 2, 4), new Allotment(BIRCH, 2, 4)), 2);

    private static StepSlots.Wish ranks(int count) {
        return new StepSlots.Wish(count, 0, 0, 0, BOTH, false, false, false);
    }

    private String take(StepSlots.Wish wish) {
        return slots.take(wish)
                .map(portions -> portions.stream()
                        .map(each -> each.node() + ":" + each.ranks())
                        .collect(Collectors.joining(" ")))
                .orElse("waits");
    }

    @ParameterizedTest
    @CsvSource({
        "4, 0, 0, ash:2 birch:2",
        "2, 0, 0, ash:2",
        "2, 2, 0, ash:1 birch:1",
        "2, 0, 1, ash:1 birch:1",
        "6, 0, 0, ash:3 birch:3",
        "8, 0, 0, ash:4 birch:4",
        "4, 1, 0, ash:4",
        "3, 2, 0, ash:2 birch:1"
    })
    void aStepIsLaidOutAsAsked(int ranks, int nodes, int ranksPerNode, String layout) {
        assertThat(take(new StepSlots.Wish(ranks, 0, nodes, ranksPerNode, BOTH, false, false, false)))
                .isEqualTo(layout);
    }

    @Test
    void stepsSideBySideGetSlotsOfTheirOwnOrWait() {
        List<StepSlots.Portion> first = slots.take(ranks(2)).orElseThrow();

        assertThat(take(ranks(2))).isEqualTo("birch:2");
        assertThat(take(ranks(1))).isEqualTo("waits");
        slots.giveBack(first);
        assertThat(take(ranks(1))).isEqualTo("ash:1");
        assertThat(slots.free(ASH)).isEqualTo(2);
    }

    @Test
    void aStepThatOverlapsDoesNotWait() {
        take(ranks(4));

        assertThat(take(new StepSlots.Wish(3, 0, 0, 0, BOTH, false, true, false)))
                .isEqualTo("ash:2 birch:1");
    }

    @Test
    void onlyAStepThatOversubscribesCanBeLargerThanItsAllocation() {
        assertThat(slots.canEverHave(ranks(9))).isFalse();
        assertThat(slots.canEverHave(new StepSlots.Wish(5, 2, 0, 0, BOTH, false, false, false)))
                .isFalse();
        assertThat(slots.canEverHave(new StepSlots.Wish(3, 0, 3, 0, BOTH, false, false, true)))
                .isFalse();
        assertThat(slots.canEverHave(new StepSlots.Wish(5, 0, 0, 0, Set.of(BIRCH), false, false, false)))
                .isFalse();
        assertThat(take(new StepSlots.Wish(11, 0, 0, 0, BOTH, false, false, true)))
                .isEqualTo("ash:6 birch:5");
    }

    @Test
    void aStepThatSpreadsTakesEveryNodeThatHasRoom() {
        StepSlots.Wish pair = new StepSlots.Wish(2, 0, 0, 0, BOTH, true, false, false);
        assertThat(take(pair)).isEqualTo("ash:1 birch:1");
        assertThat(take(new StepSlots.Wish(1, 0, 0, 0, Set.of(ASH), true, false, false)))
                .isEqualTo("ash:1");
        assertThat(take(new StepSlots.Wish(1, 0, 0, 0, BOTH, true, false, false)))
                .isEqualTo("birch:1");
    }
}
