package potluck.share.serving;

import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import potluck.core.RawText;
import potluck.platform.RawPaths;
import potluck.platform.Resources;
import potluck.platform.lasting.Descriptor;
import potluck.platform.lasting.LastingMap;
import potluck.platform.lasting.LastingProcess;
import potluck.protocol.FrameStream;
import potluck.protocol.ReusedFrame;
import potluck.protocol.files.FileCall;
import potluck.protocol.files.FileOperation;
import potluck.protocol.files.FileReply;
import potluck.protocol.files.FileService;
import potluck.protocol.process.NativeMessage;

/** Makes calls beneath one directory, through the native program. Closing it ends its handles, locks and leases. */
public final class NativeFiles implements FileService, Closeable {
    private static final char ROOT_DIRECTORY = 'D';

    /** The last numbered call that an earlier agent made here. Its serial is 0 if there was none. */
    record Earlier(long serial, FileReply reply, boolean opened) {}

    private final LastingProcess process;
    private final Resources pipes = new Resources();
    private final InputStream notices;
    private final FileService calls;
    private final Earlier earlier;

    /** The files of the file system that has {@code base} keep their own numbers. */
    private NativeFiles(LastingProcess process, Path root, Path base) throws IOException {
        this.process = process;
        List<Descriptor> handed = process.descriptors();
        try {
            OutputStream out =
                    pipes.add(new FileOutputStream(handed.get(0).path().toFile()));
            InputStream in = pipes.add(new FileInputStream(handed.get(1).path().toFile()));
            notices = pipes.add(new FileInputStream(handed.get(2).path().toFile()));
            handed.forEach(Descriptor::close);
            FrameStream frames = new FrameStream(new BufferedInputStream(in), out);
            frames.write(ROOT_DIRECTORY, RawText.encode(RawPaths.text(root) + "\0" + RawPaths.text(base)));
            NativeMessage last = NativeMessage.read(frames);
            ReusedFrame frame = FileReply.newFrame();
            frames.read(frame);
            boolean opened = last.first() != 0
                    && new FileOperation.Encoded((char) last.second()).decode().opens();
            earlier = new Earlier(last.first(), FileReply.in(frame), opened);
            calls = FileService.over(frames);
        } catch (IOException e) {
            close();
            throw e;
        }
    }

    public static NativeFiles start(LastingProcess.Place place, Path root) throws IOException {
        return start(place, root, root);
    }

    static NativeFiles start(LastingProcess.Place place, Path root, Path base) throws IOException {
        return new NativeFiles(place.start("files", List.of()), root, base);
    }

    /** With the handles, locks and leases that it had when it was left. */
    public static NativeFiles attach(LastingProcess.Place place) throws IOException {
        return new NativeFiles(place.attach(), Path.of(""), Path.of(""));
    }

    Earlier earlier() {
        return earlier;
    }

    Path memory() {
        return process.memory();
    }

    @Override
    public FileReply call(FileCall call) throws IOException {
        if (call.serial() != 0 && call.serial() == earlier.serial())
            return earlier.reply().copy();
        if (!(call.operation() instanceof FileOperation.KeepOnly wanted)) return calls.call(call);
        List<Long> numbers = numbersOf(call);
        Stream<Long> handles = numbers.stream().limit(wanted.handles());
        if (earlier.opened() && numbers.stream().skip(wanted.handles()).anyMatch(serial -> serial == earlier.serial()))
            handles = Stream.concat(handles, Stream.of(earlier.reply().result()));
        return calls.call(
                call.with(LastingMap.numbers(handles.mapToLong(handle -> handle).toArray())));
    }

    /** Those of a {@link FileOperation.KeepOnly}. */
    static List<Long> numbersOf(FileCall call) {
        LongBuffer numbers = call.data().asLongBuffer();
        return IntStream.range(0, numbers.limit()).mapToObj(numbers::get).toList();
    }

    /** Tells the worker of each lease that another process waits for, and of each sync that is done, until either side is closed. */
    void passNotices(FrameStream worker) {
        try (notices) {
            FrameStream frames = new FrameStream(notices, OutputStream.nullOutputStream());
            while (true) {
                NativeMessage notice = NativeMessage.read(frames);
                ByteBuffer result = ByteBuffer.allocate(Long.BYTES).putLong(0, notice.second());
                new FileReply(notice.first(), result).writeTo(worker, notice.kind());
            }
        } catch (IOException e) {
            // Whoever makes the calls finds the same.
        }
    }

    /** For {@link #attach}. */
    public void leave() {
        process.leave();
        pipes.close();
    }

    @Override
    public void close() {
        process.close();
        pipes.close();
    }
}
