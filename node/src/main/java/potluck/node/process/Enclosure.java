package potluck.node.process;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.function.Consumer;
import potluck.core.Failure;
import potluck.protocol.FrameStream;
import potluck.protocol.files.FileService;
import potluck.protocol.job.OwnPaths;
import potluck.protocol.process.ProcessSpec;

/** A sandbox on this machine with a job's mounts, for what is no rank: a compiler, a helper or a shell. */
public interface Enclosure extends Closeable {
    /** Makes them. */
    interface Maker {
        /**
         * This node must be serving the pieces of that software, under its key.
         *
         * @param workspace leads to what answers its calls on the user's files
         * @param onFailure hears why its processes cannot be right
         */
        Enclosure open(
                OwnPaths paths, String user, FrameStream workspace, FileService software, Consumer<Failure> onFailure)
                throws IOException;
    }

    /** Its processes see it as {@link Sandbox#JOB_DIRECTORY}. */
    Path directory();

    /** What to start so that {@code inner} runs inside. */
    ProcessSpec wrap(ProcessSpec inner, boolean keepsTerminal) throws IOException;
}
