package potluck.platform.state;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import potluck.platform.Json;

/** A file that only grows, by one line of JSON at a time. */
public final class JsonLines {
    private JsonLines() {}

    /** The line break comes first, so that an entry that was cut off cannot spoil the next. */
    public static byte[] line(Object entry) {
        byte[] json = Json.write(entry);
        return ByteBuffer.allocate(1 + json.length).put((byte) '\n').put(json).array();
    }

    /** The entries that are whole, or none if the file cannot be read. */
    public static <T> List<T> read(Path file, Class<T> type) {
        List<T> entries = new ArrayList<>();
        for (String line : lines(file)) {
            try {
                entries.add(Json.read(line.getBytes(ISO_8859_1), type));
            } catch (IOException e) {
                // It was cut off by a crash or a full disk.
            }
        }
        return entries;
    }

    private static List<String> lines(Path file) {
        try {
            return Files.readAllLines(file, ISO_8859_1);
        } catch (IOException e) {
            return List.of();
        }
    }
}
