package potluck.protocol.files;

import java.io.IOException;
import potluck.protocol.FrameStream;
import potluck.protocol.ReusedFrame;

/** Answers calls on files. */
public interface FileService {
    /** The reply's data lasts until the next call. */
    FileReply call(FileCall call) throws IOException;

    /** The service at the other end of {@code frames}, for one thread at a time. */
    static FileService over(FrameStream frames) {
        ReusedFrame frame = FileReply.newFrame();
        return call -> {
            call.writeTo(frames);
            frames.read(frame);
            return FileReply.in(frame);
        };
    }

    /** Ends with an exception when the other side closes. */
    default void serve(FrameStream frames) throws IOException {
        ReusedFrame frame = FileCall.newFrame();
        while (true) call(FileCall.read(frames, frame)).writeTo(frames, FileReply.REPLY);
    }
}
