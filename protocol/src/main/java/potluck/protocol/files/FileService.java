package potluck.protocol.files;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import potluck.protocol.FrameStream;
import potluck.protocol.ReusedFrame;

/** Answers calls on files. */
public interface FileService {
    /** The reply's data lasts until the next call. */
    FileReply call(FileCall call) throws IOException;

    /** As so many calls, which take no data. The replies last. */
    default List<FileReply> callAll(List<FileCall> calls) throws IOException {
        List<FileReply> replies = new ArrayList<>();
        for (FileCall call : calls) replies.add(call(call).copy());
        return replies;
    }

    /** The service at the other end of {@code frames}, for one thread at a time. Calls that are made together take one round trip. */
    static FileService over(FrameStream frames) {
        ReusedFrame frame = FileReply.newFrame();
        return new FileService() {
            @Override
            public FileReply call(FileCall call) throws IOException {
                call.writeTo(frames);
                return next();
            }

            @Override
            public List<FileReply> callAll(List<FileCall> calls) throws IOException {
                for (FileCall call : calls) call.writeTo(frames);
                List<FileReply> replies = new ArrayList<>();
                while (replies.size() < calls.size()) replies.add(next().copy());
                return replies;
            }

            private FileReply next() throws IOException {
                frames.read(frame);
                return FileReply.in(frame);
            }
        };
    }

    /** Ends with an exception when the other side closes. */
    default void serve(FrameStream frames) throws IOException {
        ReusedFrame frame = FileCall.newFrame();
        while (true) call(FileCall.read(frames, frame)).writeTo(frames, FileReply.REPLY);
    }
}
