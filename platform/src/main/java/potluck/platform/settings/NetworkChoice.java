package potluck.platform.settings;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import potluck.platform.host.Ipv4;
import potluck.platform.host.Nic;

/** A network as people name it: an address, a CIDR block, {@code 192.168.0.*} or an interface. */
public record NetworkChoice(String text, @Nullable String base, int prefix) {
    public static NetworkChoice parse(String text) {
        if (text.equals("lo") || text.equals("localhost")) return new NetworkChoice(text, "127.0.0.1", 32);
        if (text.equals("0.0.0.0") || text.equals("*")) return new NetworkChoice(text, "0.0.0.0", 0);
        Matcher block = Pattern.compile("([\\d.]+)(?:/(\\d|[12]\\d|3[0-2]))?").matcher(text);
        if (block.matches()) {
            Ipv4.parse(block.group(1));
            return new NetworkChoice(
                    text, block.group(1), block.group(2) == null ? 32 : Integer.parseInt(block.group(2)));
        }
        Matcher starred =
                Pattern.compile("((?:\\d{1,3}\\.){1,3})\\*(?:\\.\\*){0,2}").matcher(text);
        if (starred.matches()) {
            int known = (int) starred.group(1).chars().filter(c -> c == '.').count();
            String base = starred.group(1) + "0" + ".0".repeat(3 - known);
            Ipv4.parse(base);
            return new NetworkChoice(text, base, 8 * known);
        }
        if (text.matches("[A-Za-z][\\w.:@-]{0,31}") && !text.contains("::")) return new NetworkChoice(text, null, 0);
        throw new IllegalArgumentException("'" + text
                + "' is not an IPv4 address, a block such as 192.168.0.0/24 or 192.168.0.*, or an interface");
    }

    /** The address to use if this names loopback. */
    public Optional<String> loopback() {
        if (base == null || !Ipv4.isLoopback(base) || prefix < 8) return Optional.empty();
        return Optional.of(prefix == 32 ? base : Nic.LOOPBACK.address());
    }

    public boolean matches(Nic nic) {
        return base == null ? nic.name().equals(text) : Ipv4.sameBlock(base, nic.address(), prefix);
    }
}
