package potluck.share.serving;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import potluck.platform.lasting.LastingMap;
import potluck.protocol.files.FileCall;
import potluck.protocol.files.FileOperation;
import potluck.protocol.files.FileReply;
import potluck.protocol.files.FileService;

/**
 * Makes each of a worker's numbered calls once, however often agents end. One that has been answered gets the same reply again. One that an
 * earlier agent had only just handed to the disk is judged again from what that agent saw, so that all is noted that follows from it.
 */
final class Repeats {
    private static final String LAST = "l";
    private static final String REPLY = "r";
    private static final String SEEN = "b";
    // Far more than a worker's threads can be waiting for.
    private static final int MOST_REPLIES = 1024;
    private static final int MOST_REPLY_BYTES = 4 << 20;

    private record Noted(long serial, int bytes) {}

    private final NativeFiles disk;
    private final LastingMap notes;
    private final Deque<Noted> replies = new ArrayDeque<>();
    // What the call under way has found at each path, before it has changed anything.
    private final Map<String, FileReply> seen = new HashMap<>();
    private int replyBytes;
    private long last;
    private boolean isNumbered;
    private boolean isRepeating;

    Repeats(NativeFiles disk, LastingMap notes) {
        this.disk = disk;
        this.notes = notes;
        ByteBuffer noted = notes.get(LAST);
        last = noted == null ? 0 : noted.getLong();
        notes.all(REPLY).forEach((serial, reply) -> count(Long.parseLong(serial), reply.remaining()));
    }

    /** Whether the disk has had the call under way already. */
    boolean isRepeating() {
        return isRepeating;
    }

    /** {@code service} must reach the disk by {@link #toDisk}. All that it has noted is committed when this returns. */
    FileReply answer(FileCall call, FileService service) throws IOException {
        long serial = call.serial();
        long onDisk = disk.earlier().serial();
        if (serial != 0 && (serial <= last || serial < onDisk)) return replyOf(call);
        isNumbered = serial != 0;
        isRepeating = isNumbered && serial == onDisk;
        seen.keySet().forEach(path -> notes.remove(SEEN + path));
        seen.clear();
        if (isRepeating)
            notes.all(SEEN).forEach((path, reply) -> seen.put(path, new FileReply(reply.getLong(), reply.slice())));
        FileReply reply = service.call(call);
        if (isRepeating) throw new IOException("an agent has ended in the midst of a call, whose outcome is not known");
        if (isNumbered) note(call, reply);
        notes.commit();
        return reply;
    }

    private static boolean isAnsweredEarly(FileCall call) {
        return call.operation() instanceof FileOperation.Write write && (write.flags() & FileCall.ANSWERED_EARLY) != 0;
    }

    private FileReply replyOf(FileCall call) throws IOException {
        ByteBuffer noted = notes.get(REPLY + call.serial());
        if (noted != null)
            return new FileReply(
                    noted.getLong(Long.BYTES), noted.position(2 * Long.BYTES).slice());
        if (isAnsweredEarly(call)) return FileReply.of(0);
        throw new IOException("the reply to a call that was made before is not known any more");
    }

    private void note(FileCall call, FileReply reply) {
        last = call.serial();
        notes.put(LAST, last);
        if (isAnsweredEarly(call) && !reply.failed()) return;
        notes.put(REPLY + last, LastingMap.numbers(call.operation().opens() ? 1 : 0, reply.result()), reply.data());
        count(last, reply.data().remaining());
    }

    private void count(long serial, int bytes) {
        replies.add(new Noted(serial, bytes));
        for (replyBytes += bytes; replies.size() > MOST_REPLIES || replyBytes > MOST_REPLY_BYTES; ) {
            Noted oldest = replies.remove();
            notes.remove(REPLY + oldest.serial());
            replyBytes -= oldest.bytes();
        }
    }

    FileReply toDisk(FileCall call) throws IOException {
        if (call.operation() instanceof FileOperation.Look) return look(call.numbered(0));
        if (call.serial() == 0) return disk.call(call);
        isRepeating = false;
        notes.commit();
        return disk.call(call);
    }

    private FileReply look(FileCall call) throws IOException {
        if (!isNumbered || call.target().handle() >= 0) return disk.call(call);
        String path = call.target().path() + "/" + call.name();
        FileReply before = isRepeating ? seen.get(path) : null;
        if (before != null) return before.copy();
        FileReply reply = disk.call(call);
        seen.put(path, reply.copy());
        notes.put(SEEN + path, LastingMap.numbers(reply.result()), reply.data());
        return reply;
    }

    /** The handles that were given in reply to those calls. */
    Stream<Long> handlesOf(List<Long> serials) {
        return serials.stream()
                .flatMap(serial -> Stream.ofNullable(notes.get(REPLY + serial)))
                .filter(noted -> noted.getLong(0) != 0)
                .map(noted -> noted.getLong(Long.BYTES));
    }
}
