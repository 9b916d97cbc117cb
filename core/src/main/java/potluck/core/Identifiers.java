package potluck.core;

/** The alphabet of ids. They come from peers and end up in paths, so it is narrow. */
final class Identifiers {
    private static final int MAX_LENGTH = 64;

    private Identifiers() {}

    static void require(String what, String value) {
        boolean valid = !value.isEmpty() && value.length() <= MAX_LENGTH;
        for (int i = 0; valid && i < value.length(); i++) {
            char c = value.charAt(i);
            valid = (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || (c == '-' && i > 0);
        }
        if (!valid) throw new IllegalArgumentException("not a " + what + ": " + Text.printable(value));
    }
}
