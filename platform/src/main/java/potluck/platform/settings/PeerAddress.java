package potluck.platform.settings;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import potluck.platform.host.Ipv4;

/** An address to try, as the user gave it. The host may be a name. */
public record PeerAddress(String host, int port) {
    public static PeerAddress parse(String text) {
        Matcher parts = Pattern.compile("([A-Za-z0-9][A-Za-z0-9._-]{0,252})(?::(\\d{1,5}))?")
                .matcher(text);
        int port = !parts.matches()
                ? 0
                : parts.group(2) == null ? Settings.DEFAULT_PORT : Integer.parseInt(parts.group(2));
        if (port < 1 || port > 65535) throw new IllegalArgumentException("'" + text + "' is not HOST or HOST:PORT");
        if (parts.group(1).matches("[\\d.]+")) Ipv4.parse(parts.group(1));
        return new PeerAddress(parts.group(1), port);
    }
}
