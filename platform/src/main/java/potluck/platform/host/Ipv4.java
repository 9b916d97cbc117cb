package potluck.platform.host;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import org.apache.commons.net.util.SubnetUtils;

/** IPv4 addresses in dotted form. Nothing here asks a name server. */
public final class Ipv4 {
    private Ipv4() {}

    public static boolean looksLike(String text) {
        return text.matches("(\\d{1,3}\\.){3}\\d{1,3}");
    }

    private static SubnetUtils.SubnetInfo subnet(String address, int prefix) {
        try {
            return new SubnetUtils(address + "/" + prefix).getInfo();
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("'" + address + "' is not an IPv4 address", e);
        }
    }

    public static int parse(String text) {
        return subnet(text, 32).asInteger(text);
    }

    public static String format(int bits) {
        return toInet(bits).getHostAddress();
    }

    /** The network of {@code address}, in CIDR form. */
    public static String block(String address, int prefix) {
        return subnet(address, prefix).getNetworkAddress() + "/" + prefix;
    }

    public static boolean sameBlock(String one, String other, int prefix) {
        return block(one, prefix).equals(block(other, prefix));
    }

    public static boolean isLoopback(String address) {
        return address.startsWith("127.");
    }

    public static InetAddress toInet(String address) {
        return toInet(parse(address));
    }

    private static InetAddress toInet(int bits) {
        try {
            return InetAddress.getByAddress(ByteBuffer.allocate(4).putInt(bits).array());
        } catch (UnknownHostException e) {
            throw new AssertionError("four bytes are an address", e);
        }
    }
}
