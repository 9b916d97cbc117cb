package potluck.mesh.network;

import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.MulticastSocket;
import java.net.NetworkInterface;
import java.net.Proxy;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.net.UnknownHostException;
import java.nio.channels.DatagramChannel;
import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;
import potluck.platform.host.Endpoint;
import potluck.platform.host.Ipv4;
import potluck.platform.host.Nic;

/** This machine's real network. */
public final class SystemNetwork implements Network {
    private static final int MAX_IPV6_ADDRESSES = 3;

    @Override
    public List<Nic> interfaces() {
        return Nic.all();
    }

    @Override
    public List<String> ipv6Addresses() {
        try {
            return NetworkInterface.networkInterfaces()
                    .flatMap(NetworkInterface::inetAddresses)
                    .filter(address -> address instanceof Inet6Address
                            && !address.isLinkLocalAddress()
                            && !address.isLoopbackAddress())
                    .map(address -> Endpoint.of(address, 1).address())
                    .sorted()
                    .limit(MAX_IPV6_ADDRESSES)
                    .toList();
        } catch (SocketException e) {
            return List.of();
        }
    }

    @Override
    public ServerSocket listen(Endpoint endpoint, int backlog) throws IOException {
        return new ServerSocket(endpoint.port(), backlog, Ipv4.toInet(endpoint.address()));
    }

    @Override
    public Socket connect(Endpoint endpoint, Duration timeout) throws IOException {
        return open(endpoint, timeout, OptionalInt.empty());
    }

    @Override
    public Socket connectFrom(int port, Endpoint endpoint, Duration timeout) throws IOException {
        return open(endpoint, timeout, OptionalInt.of(port));
    }

    private static Socket open(Endpoint endpoint, Duration timeout, OptionalInt sharedPort) throws IOException {
        Socket socket = new Socket(Proxy.NO_PROXY);
        try {
            if (sharedPort.isPresent())
                socket.setOption(StandardSocketOptions.SO_REUSEPORT, true)
                        .bind(new InetSocketAddress(sharedPort.getAsInt()));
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
        DatagramChannel channel = DatagramChannel.open(StandardProtocolFamily.INET);
        try {
            return (MulticastSocket) channel.setOption(StandardSocketOptions.SO_REUSEADDR, true)
                    .bind(group.socketAddress())
                    .socket();
        } catch (IOException e) {
            channel.close();
            throw e;
        }
    }
}
