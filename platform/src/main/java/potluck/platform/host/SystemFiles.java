package potluck.platform.host;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import potluck.platform.Quietly;

/** Reads the small files of {@code /proc} and {@code /sys}, any of which may be missing or vanish. */
public final class SystemFiles {
    private SystemFiles() {}

    /** Deletes what it can of a tree, but leaves {@code kept} and the directories above them. */
    public static void deleteAllBut(Path path, List<Path> kept) {
        if (kept.stream().noneMatch(each -> each.startsWith(path))) Quietly.deleteTree(path);
        else if (!kept.contains(path)) list(path).forEach(entry -> deleteAllBut(entry, kept));
    }

    /** The text without surrounding space, or "" if it cannot be read. */
    public static String read(Path file) {
        try (InputStream in = new FileInputStream(file.toFile())) {
            return new String(in.readNBytes(1 << 20), ISO_8859_1).strip();
        } catch (IOException e) {
            return "";
        }
    }

    public static String read(String file) {
        return read(Path.of(file));
    }

    public static long number(Path file, long fallback) {
        try {
            return Long.parseLong(read(file));
        } catch (NumberFormatException e) {
            return fallback;
        }
    }

    /** The rest of the first line that starts with {@code key}, or "". */
    public static String field(String text, String key) {
        int start = text.startsWith(key) ? 0 : text.indexOf("\n" + key) + 1;
        if (!text.startsWith(key, start)) return "";
        int end = text.indexOf('\n', start);
        return text.substring(start + key.length(), end < 0 ? text.length() : end)
                .strip();
    }

    /** The first word of {@link #field} as a number, or 0. */
    public static long numberField(String text, String key) {
        String value = field(text, key);
        int end = 0;
        while (end < value.length() && end < 18 && Character.isDigit(value.charAt(end))) end++;
        return end == 0 ? 0 : Long.parseLong(value.substring(0, end));
    }

    /** The entries of a directory in order, or none. */
    public static List<Path> list(Path directory) {
        try (Stream<Path> entries = Files.list(directory)) {
            return entries.sorted().toList();
        } catch (IOException | UncheckedIOException e) {
            return List.of();
        }
    }
}
