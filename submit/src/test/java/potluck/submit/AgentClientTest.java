package potluck.submit;

import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import potluck.platform.Fixtures;
import potluck.platform.state.Home;
import potluck.platform.time.Scheduler;
import potluck.protocol.Frame;
import potluck.protocol.local.LocalSocket;
import potluck.protocol.local.Request;

@Timeout(30)
class AgentClientTest {
    @TempDir
    Path temp;

    @Test
    void aRefusalIsHeardThoughTheAgentHungUpBeforeAllWasSent() throws IOException {
        Home home = Fixtures.homeIn(temp);
        home.makeRuntimeDir();
        try (Scheduler scheduler = Scheduler.ofThisMachine();
                ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
            server.bind(UnixDomainSocketAddress.of(home.socket()));
            scheduler.run(() -> {
                try (LocalSocket command = new LocalSocket(server.accept())) {
                    command.frames().read();
                    command.frames().read();
                    command.frames().write(LocalSocket.VERSION, LocalSocket.CURRENT_VERSION);
                    command.frames().write(LocalSocket.EXIT, "125");
                }
            });
            Frame moreThanASocketHolds = new Frame(LocalSocket.STDIN, new byte[3 << 20]);

            assertThatExceptionOfType(AgentClient.Exit.class)
                    .isThrownBy(() ->
                            new AgentClient(home).converse(new Request.GetStatus(), moreThanASocketHolds, frames -> {}))
                    .matches(exit -> exit.status() == 125);
        }
    }
}
