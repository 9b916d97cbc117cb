package potluck.platform.host;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** IPv4 addresses in dotted form. Nothing here asks a name server. */
public final class Ipv4 {
    private static final Pattern DOTTED = Pattern.compile("(\\d{1,3})\\.(\\d{1,3})\\.(\\d{1,3})\\.(\\d{1,3})");

    private Ipv4() {}

    public static boolean looksLike(String text) {
        return DOTTED.matcher(text).matches();
    }

    public static int parse(String text) {
        Matcher parts = DOTTED.matcher(text);
        int bits = 0;
        boolean valid = parts.matches();
        for (int part = 1; valid && part <= 4; part++) {
            int value = Integer.parseInt(parts.group(part));
            valid = value <= 255;
            bits = (bits << 8) | value;
        }
        if (!valid) throw new IllegalArgumentException("'" + text + "' is not an IPv4 address");
        return bits;
    }

    public static String format(int bits) {
        return (bits >>> 24) + "." + ((bits >> 16) & 255) + "." + ((bits >> 8) & 255) + "." + (bits & 255);
    }

    public static int mask(int prefix) {
        return prefix == 0 ? 0 : -1 << (32 - prefix);
    }

    public static boolean sameBlock(String one, String other, int prefix) {
        return ((parse(one) ^ parse(other)) & mask(prefix)) == 0;
    }

    public static boolean isLoopback(String address) {
        return address.startsWith("127.");
    }

    public static InetAddress toInet(String address) {
        try {
            return InetAddress.getByAddress(
                    ByteBuffer.allocate(4).putInt(parse(address)).array());
        } catch (UnknownHostException e) {
            throw new AssertionError("four bytes are an address", e);
        }
    }
}
