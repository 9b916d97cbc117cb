package potluck.agent.doctor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.ToDoubleBiFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import potluck.mesh.TestNodeInfo;
import potluck.platform.host.Nic;
import potluck.protocol.local.Bandwidth;
import potluck.protocol.local.Finding;

class BandwidthTrialTest {
    private int measurements;

    private static List<TestedMachine> testedMachines(int... linkRates) {
        return IntStream.range(0, linkRates.length)
                .mapToObj(i -> new TestedMachine(
                        TestNodeInfo.node("n" + i, i), new Nic("eth0", "192.0.2." + i, 24, 1500, linkRates[i])))
                .toList();
    }

    private static List<TestedMachine> virtual(int count) {
        return testedMachines(IntStream.range(0, count).map(i -> 10_000).toArray());
    }

    private BandwidthTrial.Result run(List<TestedMachine> testedMachines, ToDoubleBiFunction<Integer, Integer> rate) {
        return BandwidthTrial.run(testedMachines, (from, to, time) -> {
            measurements++;
            return rate.applyAsDouble(testedMachines.indexOf(from), testedMachines.indexOf(to));
        });
    }

    private static List<String> blamed(BandwidthTrial.Result result) {
        return result.findings().stream()
                .flatMap(finding -> finding.nodes().stream())
                .toList();
    }

    @ParameterizedTest
    @CsvSource({
        "true, true, n3 sends at 48 and receives at 48 Mbit/s",
        "true, false, n3 sends at 48 Mbit/s",
        "false, true, n3 receives at 48 Mbit/s"
    })
    void theOneInSixAtHalfRateIsBlamedAlone(boolean sends, boolean receives, String words) {
        var result = run(virtual(6), (from, to) -> (sends && from == 3) || (receives && to == 3) ? 48 : 96);

        assertThat(result.findings()).singleElement().satisfies(finding -> {
            assertThat(finding.check()).isEqualTo("bandwidth");
            assertThat(finding.status()).isEqualTo("warning");
            assertThat(finding.nodes()).containsExactly("n3");
            assertThat(finding.problem()).isEqualTo(words + ", where 96 is to be expected");
        });
    }

    @Test
    void noiseAndBriefStallsNeverShiftTheBlame() {
        for (int seed = 0; seed < 200; seed++) {
            Random random = new Random(seed);
            int size = 3 + random.nextInt(14);
            int slow = random.nextInt(size);
            Set<List<Integer>> seen = new HashSet<>();
            var result = run(virtual(size), (from, to) -> {
                boolean stalls = seen.add(List.of(from, to)) && random.nextInt(15) == 0;
                return (from == slow || to == slow ? 50 : 100) * (stalls ? 0.3 : 0.88 + 0.12 * random.nextDouble());
            });
            assertThat(blamed(result)).as("seed %d", seed).containsExactly("n" + slow);
        }
    }

    @Test
    void allEquallyBelowTheirLinkRateBlamesNobody() {
        var result = run(virtual(6), (from, to) -> 96);

        assertThat(result.findings()).singleElement().satisfies(finding -> {
            assertThat(finding.status()).isEqualTo("ok");
            assertThat(finding.nodes()).isEmpty();
            assertThat(finding.problem()).contains("about 96 Mbit/s", "below their link rates");
        });
        assertThat(measurements).isEqualTo(30);
    }

    @Test
    void aMachineThatWasOnlyBusyIsCleared() {
        assertThat(blamed(run(virtual(6), (from, to) -> from == 2 && measurements <= 30 ? 20 : 96)))
                .isEmpty();
    }

    @Test
    void aSlowPathIsBlamedByBothEnds() {
        var result = run(virtual(6), (from, to) -> from == 1 && to == 4 ? 30 : 96);

        assertThat(blamed(result)).containsExactly("n1", "n4");
        assertThat(result.findings().get(0).problem()).contains("from n1 to n4 30 Mbit/s");
    }

    @Test
    void aSoundMachineBetweenTwoSlowOnesIsCleared() {
        Set<Integer> slow = Set.of(10, 12);
        var result = run(virtual(40), (from, to) -> slow.contains(from) || slow.contains(to) ? 48 : 96);

        assertThat(blamed(result)).containsExactly("n10", "n12");
        assertThat(measurements).isLessThan(120);
    }

    @Test
    void aMachineThatFillsItsSlowerLinkIsLeftToTheLinkRateCheck() {
        assertThat(blamed(run(testedMachines(1000, 1000, 1000, 100), (from, to) -> from == 3 || to == 3 ? 94 : 940)))
                .isEmpty();
    }

    @Test
    void aFastLinkIsHeldToTheStandardOfItsLike() {
        var result = run(
                testedMachines(10_000, 10_000, 10_000, 1000, 1000, 1000, 1000, 1000),
                (from, to) -> from > 2 || to > 2 ? 940 : from == 2 || to == 2 ? 2000 : 9400);

        assertThat(blamed(result)).containsExactly("n2");
    }

    @Test
    void oneFastLinkAmongSlowOnesBlamesNobody() {
        assertThat(blamed(run(testedMachines(10_000, 1000, 1000, 0), (from, to) -> 940)))
                .isEmpty();
    }

    @Test
    void ofTwoMachinesOnlyThePathCanBeBlamed() {
        var result = run(virtual(2), (from, to) -> from == 0 ? 48 : 96);

        assertThat(blamed(result)).containsExactly("n0", "n1");
        assertThat(result.matrix())
                .isEqualTo(new Bandwidth(List.of("n0", "n1"), List.of(List.of(0.0, 48.0), List.of(96.0, 0.0))));
    }

    @ParameterizedTest
    @ValueSource(doubles = {0, Double.NaN, -1})
    void failedMeasurementsAreNotPassedAsSound(double rate) {
        assertThat(run(virtual(3), (from, to) -> rate).findings())
                .extracting(Finding::status, Finding::problem)
                .containsExactly(tuple("warning", "most measurements failed"));
    }

    @Test
    void aHugePoolIsMeasuredInPartAndToldSo() {
        var result = run(virtual(200), (from, to) -> 96);

        assertThat(measurements).isEqualTo(256);
        assertThat(result.findings()).extracting(Finding::problem).contains("only 128 of 200 machines were measured");
    }
}
