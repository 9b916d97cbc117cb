package potluck.share.fuse;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Queue;
import potluck.protocol.FrameStream;

/**
 * Has the kernel write back and forget the pages that it keeps of a file. The kernel makes requests meanwhile, so the
 * native program tells it on another thread, one file at a time, and sends the same frame back when that is done.
 */
final class PageDrops {
    static final char FRAME = 'd';

    private static final int MESSAGE_BYTES = 40;
    private static final int NOTIFY_INVAL_INODE = 2;

    private record Drop(long node, Runnable then) {}

    private final FrameStream kernel;
    private final Queue<Drop> drops = new ArrayDeque<>();

    PageDrops(FrameStream kernel) {
        this.kernel = kernel;
    }

    synchronized void add(long node, Runnable then) {
        drops.add(new Drop(node, then));
        if (drops.size() == 1) sendFirst();
    }

    /** The native program has done the first. Gives what waited for that. */
    synchronized Runnable finishFirst() {
        Drop done = drops.remove();
        if (!drops.isEmpty()) sendFirst();
        return done.then();
    }

    private void sendFirst() {
        // The offset and the length that follow are 0, which means the whole file.
        byte[] message = FuseAnswer.body(MESSAGE_BYTES)
                .putInt(MESSAGE_BYTES)
                .putInt(NOTIFY_INVAL_INODE)
                .putLong(0)
                .putLong(drops.element().node())
                .array();
        try {
            kernel.write(FRAME, message);
        } catch (IOException e) {
            // The mount is gone, and the kernel has failed the request that waits.
        }
    }
}
