package potluck.mesh.network;

import java.io.IOException;
import java.net.MulticastSocket;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.List;
import potluck.platform.host.Endpoint;
import potluck.platform.host.Nic;

/** All that the mesh asks of a machine's network. Failures have the types that the JDK's sockets give them. */
public interface Network {
    /** Those that are up, without loopback. */
    List<Nic> interfaces();

    /** A few of its IPv6 addresses that other networks may reach. */
    List<String> ipv6Addresses();

    /** The address 0.0.0.0 stands for all of this machine's. */
    ServerSocket listen(Endpoint endpoint, int backlog) throws IOException;

    Socket connect(Endpoint endpoint, Duration timeout) throws IOException;

    /** As {@link #connect}, from a port that other such sockets may use too. 0 stands for any free one. */
    Socket connectFrom(int port, Endpoint endpoint, Duration timeout) throws IOException;

    /** The address that a name has. It may ask a name server. */
    String resolve(String host) throws UnknownHostException;

    MulticastSocket multicast(Endpoint group) throws IOException;
}
