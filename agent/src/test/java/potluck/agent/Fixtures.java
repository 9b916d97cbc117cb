package potluck.agent;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import potluck.agent.api.Frame;
import potluck.agent.api.FrameStream;
import potluck.agent.api.Home;
import potluck.core.Failure;
import potluck.core.FailureException;

/** Values and helpers that tests of several packages need. */
public final class Fixtures {
    private Fixtures() {}

    /** The failure that {@code action} must end in. */
    public static Failure failureOf(Runnable action) {
        try {
            action.run();
        } catch (FailureException e) {
            return e.failure();
        }
        throw new AssertionError("it did not fail");
    }

    public static Path put(Path root, String name, String text) throws IOException {
        Path file = root.resolve(name);
        Files.createDirectories(file.getParent());
        return Files.writeString(file, text);
    }

    public static Home homeIn(Path directory) {
        return new Home(Map.of("POTLUCK_HOME", directory.toString()));
    }

    /** Every frame in {@code bytes}, as its kind and then its text. */
    public static List<String> frames(byte[] bytes) throws IOException {
        ByteArrayInputStream in = new ByteArrayInputStream(bytes);
        FrameStream stream = new FrameStream(in, OutputStream.nullOutputStream());
        List<String> frames = new ArrayList<>();
        while (in.available() > 0) {
            Frame frame = stream.read();
            frames.add(frame.kind() + frame.text());
        }
        return frames;
    }
}
