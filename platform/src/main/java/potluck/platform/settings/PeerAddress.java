package potluck.platform.settings;

import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import potluck.platform.host.Endpoint;
import potluck.platform.host.Ipv4;

/** An address to try, as the user gave it. The host may be a name. */
public record PeerAddress(String host, int port) {
    private static final Pattern FORM = Pattern.compile("(?:\\[([^]]*:[^]]*)]|([^:\\[\\]]+))(?::(\\d{1,5}))?");

    public PeerAddress {
        if (isNumeric(host)) host = new Endpoint(host, port).address();
        else if (!host.matches("[A-Za-z0-9][A-Za-z0-9._-]{0,252}") || port < 1 || port > 65535)
            throw notAnAddress(host + ":" + port);
    }

    public static PeerAddress of(Endpoint endpoint) {
        return new PeerAddress(endpoint.address(), endpoint.port());
    }

    public static PeerAddress parse(String text) {
        return parse(text, Settings.DEFAULT_PORT);
    }

    public static PeerAddress parse(String text, int usualPort) {
        boolean bareIpv6 = !text.startsWith("[") && text.indexOf(':') != text.lastIndexOf(':');
        Matcher parts = FORM.matcher(bareIpv6 ? "[" + text + "]" : text);
        if (!parts.matches()) throw notAnAddress(text);
        String host = Objects.requireNonNullElse(parts.group(1), parts.group(2));
        if (host.matches("[\\d.]+")) Ipv4.parse(host);
        try {
            return new PeerAddress(host, parts.group(3) == null ? usualPort : Integer.parseInt(parts.group(3)));
        } catch (IllegalArgumentException e) {
            throw notAnAddress(text);
        }
    }

    private static IllegalArgumentException notAnAddress(String text) {
        return new IllegalArgumentException("'" + text + "' is not HOST or HOST:PORT");
    }

    private static boolean isNumeric(String host) {
        return host.contains(":") || host.matches("[\\d.]+");
    }

    /** Empty if the host is a name. */
    public Optional<Endpoint> endpoint() {
        return isNumeric(host) ? Optional.of(new Endpoint(host, port)) : Optional.empty();
    }

    @Override
    public String toString() {
        return endpoint().map(Endpoint::toString).orElse(host + ":" + port);
    }
}
