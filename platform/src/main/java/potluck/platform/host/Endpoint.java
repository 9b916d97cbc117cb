package potluck.platform.host;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;

/** Where an agent may be listening: an IPv4 or IPv6 address, and a port. Nothing here asks a name server. */
public record Endpoint(String address, int port) {
    public Endpoint {
        address = inet(address).getHostAddress();
        if (port < 1 || port > 65535) throw new IllegalArgumentException("not a port: " + port);
    }

    public static Endpoint of(InetAddress address, int port) {
        // Without the interface, which means nothing on another machine.
        return new Endpoint(address.getHostAddress().replaceFirst("%.*", ""), port);
    }

    /** Reads what {@link #toString} gives. */
    public static Endpoint parse(String text) {
        int colon = Math.max(0, text.lastIndexOf(':'));
        return new Endpoint(
                text.substring(0, colon).replaceAll("[\\[\\]]", ""),
                Integer.parseInt(text.substring(colon).replace(":", "")));
    }

    private static InetAddress inet(String address) {
        if (!address.matches("[0-9a-fA-F.]*:[0-9a-fA-F:.]+")) return Ipv4.toInet(address);
        try {
            return InetAddress.getByName("[" + address + "]");
        } catch (UnknownHostException e) {
            throw new IllegalArgumentException("'" + address + "' is not an IPv6 address", e);
        }
    }

    public boolean isIpv6() {
        return address.contains(":");
    }

    public InetSocketAddress socketAddress() {
        return new InetSocketAddress(inet(address), port);
    }

    @Override
    public String toString() {
        return (isIpv6() ? "[" + address + "]" : address) + ":" + port;
    }
}
