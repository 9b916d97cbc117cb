package potluck.share.serving;

import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import potluck.core.RawText;
import potluck.platform.RawPaths;
import potluck.protocol.FrameStream;
import potluck.protocol.files.FileCall;
import potluck.protocol.files.FileReply;
import potluck.protocol.files.FileService;
import potluck.protocol.process.NativeMessage;

/** Makes calls beneath one directory, through the native program. Closing it ends its handles, locks and leases. */
public final class NativeFiles implements FileService, Closeable {
    private static final char ROOT_DIRECTORY = 'D';

    private final Process process;
    private final FileService calls;

    /** {@code program} is the native program. */
    public NativeFiles(Path program, Path root) throws IOException {
        this(program, root, root);
    }

    /** The files of the file system that has {@code base} keep their own numbers. */
    NativeFiles(Path program, Path root, Path base) throws IOException {
        ProcessBuilder builder = new ProcessBuilder(program.toString(), "files");
        builder.environment().clear();
        process = builder.start();
        FrameStream frames = new FrameStream(process.getInputStream(), process.getOutputStream());
        frames.write(ROOT_DIRECTORY, RawText.encode(RawPaths.text(root) + "\0" + RawPaths.text(base)));
        calls = FileService.over(frames);
    }

    @Override
    public FileReply call(FileCall call) throws IOException {
        return calls.call(call);
    }

    /** Tells the worker of each lease that another process waits for, until either side is closed. */
    public void passRecalls(FrameStream worker) {
        FrameStream recalls = new FrameStream(process.getErrorStream(), OutputStream.nullOutputStream());
        try {
            while (true) FileReply.of(NativeMessage.read(recalls).first()).writeTo(worker, FileReply.RECALL);
        } catch (IOException e) {
            // Whoever makes the calls finds the same.
        }
    }

    @Override
    public void close() {
        process.destroyForcibly();
    }
}
