package potluck.agent.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import potluck.mesh.TestNodeInfo;
import potluck.mesh.membership.NodeInfo;
import potluck.node.jobnet.Overlays;
import potluck.protocol.local.Finding;

class RouteChecksTest {
    private final NodeInfo home = new TestNodeInfo("home", 3).behindNat(true).build();
    private final NodeInfo strict =
            new TestNodeInfo("strict", 4).behindNat(false).build();

    private static SelfReport report(boolean wsl, long badPackets) {
        return new SelfReport("17", null, false, -1, List.of(), wsl, new Overlays.Dropped(badPackets, 0));
    }

    @Test
    void aRouterThatChangesPortsMattersOnlyBesideAnother() {
        assertThat(RouteChecks.nat(List.of(strict))).extracting(Finding::status).containsExactly("ok");
        assertThat(RouteChecks.nat(List.of(home, strict)))
                .extracting(Finding::status)
                .containsExactly("ok", "warning");
    }

    @Test
    void aMemberOutOfReachIsAnError() {
        assertThat(RouteChecks.paths("ash", List.of(), List.of("birch")))
                .singleElement()
                .satisfies(finding -> {
                    assertThat(finding.status()).isEqualTo("error");
                    assertThat(finding.remedy()).contains("--relay");
                });
    }

    @Test
    void badPacketsAreReported() {
        assertThat(RouteChecks.overlay(List.of(home), Map.of(home.id(), report(false, 3)), false))
                .singleElement()
                .asString()
                .contains("warning", "3 malformed or forged packets");
    }

    @Test
    void wsl2IsKnownByItsKernel() {
        assertThat(SelfReport.isWsl2("6.6.87.2-microsoft-standard-WSL2")).isTrue();
        assertThat(SelfReport.isWsl2("6.8.0-1021-azure")).isFalse();
        assertThat(RouteChecks.wsl(List.of(home), Map.of(home.id(), report(true, 0))))
                .singleElement()
                .satisfies(
                        finding -> assertThat(finding.remedy()).contains("instanceIdleTimeout=-1", "vmIdleTimeout=-1"));
    }
}
