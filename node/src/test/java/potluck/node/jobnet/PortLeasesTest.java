package potluck.node.jobnet;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import org.junit.jupiter.api.Test;
import potluck.platform.settings.PortRange;
import potluck.protocol.job.JobCommand;
import potluck.protocol.job.Word;

class PortLeasesTest {
    private static final JobCommand LAUNCHER =
            JobCommand.daemon(List.of(Word.of("mpiexec")), List.of(), List.of("PORT"), List.of());

    @Test
    void aPortOnWhichAClosedConnectionLingersIsNotFreeAndNoPortIsGivenTwice() throws IOException {
        int used;
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                Socket client = new Socket(server.getInetAddress(), server.getLocalPort())) {
            used = server.getLocalPort();
            server.accept().close();
            assertThat(client.getInputStream().read()).isNegative();
        }
        PortLeases leases = new PortLeases(new PortRange(used - 99, used));
        try (PortLeases.Lease first = leases.takeFor(LAUNCHER);
                PortLeases.Lease second = leases.takeFor(LAUNCHER)) {
            assertThat(first.port()).isBetween(used - 99, used - 1);
            assertThat(second.port()).isBetween(used - 99, first.port() - 1);
        }
    }
}
