package potluck.platform;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.HexFormat;
import potluck.core.RawText;

/**
 * File names are bytes, which need not be UTF-8. A {@link Path} keeps them, but its methods that take or give a string
 * do not. These go between paths and {@link RawText} by way of a URI, which spells out each byte.
 */
public final class RawPaths {
    private static final Path ROOT = Path.of("/");

    private RawPaths() {}

    /** Throws {@link InvalidPathException} if {@code text} has a zero byte. */
    public static Path of(String text) {
        if (RawText.isUnicode(text)) return Path.of(text);
        Path path = Path.of(text.startsWith("/") ? "/" : "");
        for (String name : text.split("/", -1)) {
            if (name.isEmpty()) continue;
            String escaped = HexFormat.of().withPrefix("%").formatHex(RawText.encode(name));
            path = path.resolve(Path.of(URI.create("file:///" + escaped)).getFileName());
        }
        return path;
    }

    public static Path resolve(Path directory, String text) {
        return directory.resolve(of(text));
    }

    public static String text(Path path) {
        String plain = path.toString();
        if (plain.indexOf('\uFFFD') < 0) return plain;
        // The URI of a directory ends in a slash, and a plus sign in it is no space.
        String escaped =
                ROOT.resolve(path).toUri().getRawPath().replaceFirst("/$", "").replace("+", "%2B");
        byte[] bytes = java.net.URLDecoder.decode(escaped, ISO_8859_1).getBytes(ISO_8859_1);
        int start = path.isAbsolute() ? 0 : 1;
        return RawText.decode(bytes, start, bytes.length - start);
    }

    /** Without links, as far as it exists. The answer is the same before and after the rest is made. */
    public static Path real(Path path) {
        try {
            return path.toRealPath();
        } catch (IOException e) {
            Path parent = path.getParent();
            return parent == null
                    ? path
                    : real(parent).resolve(path.getFileName()).normalize();
        }
    }
}
