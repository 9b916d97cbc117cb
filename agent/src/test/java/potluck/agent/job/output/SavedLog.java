package potluck.agent.job.output;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.List;
import potluck.protocol.FrameStream;
import potluck.protocol.Frames;

/** Reads a job's log as {@code potluck logs} does. */
public final class SavedLog {
    private SavedLog() {}

    public static List<String> replay(Path directory) throws IOException, InterruptedException {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        new JobLog(directory).replay(new FrameStream(InputStream.nullInputStream(), out), false);
        return Frames.in(out.toByteArray());
    }
}
