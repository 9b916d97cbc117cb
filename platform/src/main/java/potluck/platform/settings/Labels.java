package potluck.platform.settings;

import java.util.regex.Pattern;

/** The names of pools, nodes and tags. They show up in terminals, paths and lists with commas. */
public final class Labels {
    public static final String RULE =
            "is not a name: use up to 63 letters, digits, '.', '_' and '-', and begin with a letter or digit";

    private static final Pattern VALID = Pattern.compile("[\\p{L}\\p{N}][\\p{L}\\p{M}\\p{N}._-]{0,62}");

    private Labels() {}

    public static boolean isValid(String text) {
        return VALID.matcher(text).matches();
    }

    /** The nearest valid name to {@code text}, such as a hostname. */
    public static String from(String text) {
        String name = text.replaceAll("[^A-Za-z0-9._-]", "-").replaceFirst("^[._-]+", "");
        return name.isEmpty() ? "node" : name.substring(0, Math.min(name.length(), 56));
    }
}
