package potluck.platform.host;

import java.net.InetSocketAddress;

/** Where an agent may be listening. */
public record Endpoint(String address, int port) {
    public Endpoint {
        Ipv4.parse(address);
        if (port < 1 || port > 65535) throw new IllegalArgumentException("not a port: " + port);
    }

    public InetSocketAddress socketAddress() {
        return new InetSocketAddress(Ipv4.toInet(address), port);
    }

    @Override
    public String toString() {
        return address + ":" + port;
    }
}
