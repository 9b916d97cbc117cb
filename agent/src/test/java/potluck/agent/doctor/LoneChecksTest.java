package potluck.agent.doctor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.io.IOException;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import potluck.mesh.identity.Owner;
import potluck.platform.Fixtures;
import potluck.platform.host.Ipv4;
import potluck.platform.host.SystemFiles;
import potluck.platform.settings.PeerAddress;
import potluck.protocol.local.Finding;
import potluck.protocol.local.Request;

class LoneChecksTest {
    @TempDir
    Path temp;

    private Finding of(String invite) {
        return new LoneChecks(Fixtures.SCHEDULER, Fixtures.homeIn(temp))
                .withInvite(List.of(), invite)
                .get(0);
    }

    @Test
    void anInviteIsSoundWhileOneOfItsAddressesAccepts() throws IOException {
        String invite;
        try (ServerSocket agent = new ServerSocket(0, 5, Ipv4.toInet("127.0.0.1"))) {
            invite = Owner.create("physics")
                    .invite(List.of(new PeerAddress("127.0.0.1", agent.getLocalPort())))
                    .encode();
            assertThat(of(invite).status()).isEqualTo("ok");
        }
        Finding refused = of(invite);
        assertThat(refused.status()).isEqualTo("error");
        assertThat(refused.problem())
                .contains("none of its addresses", "Connection refused")
                .doesNotContain(invite);
        assertThat(of(invite.substring(0, 60)).problem()).contains("cut short");
    }

    @Test
    void withNoPoolItReportsBadSettingsFirstAndWritesNothing() throws IOException {
        Path settings = Fixtures.put(temp, "settings.toml", "slost = 2\n");
        LoneChecks checks = new LoneChecks(Fixtures.SCHEDULER, Fixtures.homeIn(temp));

        assertThat(checks.withInvite(checks.ofMachine(new Request.Examine("", false, false)), null))
                .extracting(Finding::check, Finding::status)
                .startsWith(
                        tuple("java", "ok"),
                        tuple("mpi", "warning"),
                        tuple("settings", "error"),
                        tuple("pool", "warning"));
        assertThat(SystemFiles.list(temp)).containsExactly(settings);
    }
}
