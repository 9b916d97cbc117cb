package potluck.mesh.network;

import java.io.IOException;
import java.net.InetAddress;
import java.net.MulticastSocket;
import java.net.Proxy;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.List;
import potluck.platform.host.Endpoint;
import potluck.platform.host.Ipv4;
import potluck.platform.host.Nic;

/** This machine's real network. */
public final class SystemNetwork implements Network {
    @Override
    public List<Nic> interfaces() {
        return Nic.all();
    }

    @Override
    public ServerSocket listen(Endpoint endpoint, int backlog) throws IOException {
        return new ServerSocket(endpoint.port(), backlog, Ipv4.toInet(endpoint.address()));
    }

    @Override
    public Socket connect(Endpoint endpoint, Duration timeout) throws IOException {
        Socket socket = new Socket(Proxy.NO_PROXY);
        try {
            socket.connect(endpoint.socketAddress(), (int) timeout.toMillis());
            return socket;
        } catch (IOException e) {
            socket.close();
            throw e;
        }
    }

    @Override
    public String resolve(String host) throws UnknownHostException {
        return InetAddress.getByName(host).getHostAddress();
    }

    @Override
    public MulticastSocket multicast(Endpoint group) throws IOException {
        return new MulticastSocket(group.socketAddress());
    }
}
