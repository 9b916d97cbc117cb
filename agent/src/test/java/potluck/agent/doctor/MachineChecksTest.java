package potluck.agent.doctor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import potluck.core.Failure;
import potluck.node.jobnet.Overlays;
import potluck.platform.Fixtures;
import potluck.protocol.local.Finding;

class MachineChecksTest {
    private static SelfReport report(Failure sandbox, boolean exposes, long free, SelfReport.Counters... counters) {
        return new SelfReport("17.0.1", sandbox, exposes, free, List.of(counters), false, Overlays.Dropped.NONE);
    }

    @Test
    void aSoundMachineGetsAnOkForEachCheck() {
        assertThat(Check.inOrder(MachineChecks.all(Map.of("ash", report(null, false, 1L << 34)), List.of())))
                .extracting(Finding::check, Finding::status)
                .containsExactly(
                        tuple("java", "ok"),
                        tuple("sandbox", "ok"),
                        tuple("disk", "ok"),
                        tuple("error-counters", "ok"));
    }

    @Test
    void noMpiIsOnlyAWarning() {
        assertThat(MachineChecks.mpi("ash", List.of()).status()).isEqualTo("warning");
    }

    @Test
    void eachNodeGetsItsWorstSandboxProblem() {
        var reports = new TreeMap<>(Map.of(
                "ash", report(Failure.cannot("none", "no bubblewrap", "install it"), true, -1),
                "birch", report(null, false, -1),
                "cedar", report(null, true, -1),
                "elm", report(null, false, -1)));

        assertThat(MachineChecks.sandbox(reports, List.of("birch")))
                .extracting(Finding::nodes, Finding::status)
                .containsExactly(
                        tuple(List.of("ash"), "error"),
                        tuple(List.of("birch"), "warning"),
                        tuple(List.of("cedar"), "warning"));
    }

    @ParameterizedTest
    @CsvSource({"0, error", "100000000, warning", "250000000, ok", "-1, ok"})
    void diskSpace(long free, String status) {
        assertThat(MachineChecks.disk(Map.of("ash", report(null, false, free))))
                .extracting(Finding::status)
                .containsExactly(status);
    }

    @ParameterizedTest
    @CsvSource({"0, ok", "3, ok", "500, warning"})
    void errorsAreWeighedAgainstTraffic(String errors, String status, @TempDir Path net) throws IOException {
        Fixtures.put(net, "eth0/statistics/rx_packets", "900000\n");
        Fixtures.put(net, "eth0/statistics/tx_packets", "100000\n");
        Fixtures.put(net, "eth0/statistics/rx_crc_errors", errors + "\n");
        var reports = Map.of("ash", report(null, false, -1, SelfReport.countersOf(net, "eth0")));

        assertThat(MachineChecks.errorCounters(reports))
                .extracting(Finding::status)
                .containsExactly(status);
    }
}
