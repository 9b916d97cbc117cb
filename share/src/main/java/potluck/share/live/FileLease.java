package potluck.share.live;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import potluck.protocol.files.FileCall;
import potluck.protocol.files.FileOperation;

/**
 * The lease of a file that is busy, or has just been opened for reading. While it is held, the submitter's kernel makes anyone else who opens the file wait, and this worker
 * is told. So reading ahead and answering writes early are never seen, not even by the submitter's own ranks.
 * The kernel does not wait for ever, and an outage may keep the news away, so a lease is used for only a part of that time.
 */
final class FileLease {
    private static final Duration IDLE = Duration.ofMillis(300);
    private static final int FIRST_AFTER_USES = 8;
    private static final int AT_MOST_AFTER_USES = 4096;
    private static final int BYTES_PER_USE = 64 << 10;

    private static final int PARTS_OF_BREAK_TIME = 4;

    private final FileClient client;
    private final FileLeases all;
    private final Inode node;
    private final FileCall.Target file;
    private final int type;
    private final Runnable onEnd;
    private boolean held;
    private long number;
    private int uses;
    private int neededUses = FIRST_AFTER_USES;
    private long usedAtMillis;
    private long askedAtMillis;
    private long lastsMillis;

    FileLease(OpenFile.Mount mount, Inode node, FileCall.Target file, boolean writable, Runnable onEnd) {
        client = mount.client();
        all = mount.leases();
        this.node = node;
        this.file = file;
        this.type = writable ? FileCall.EXCLUSIVE : FileCall.SHARED;
        this.onEnd = onEnd;
    }

    /** Notes a read or write that would gain by it, and says whether it is held. */
    boolean use(int bytes) {
        if (isIdle()) uses = 0;
        usedAtMillis = client.millis();
        if (held && client.millis() - askedAtMillis > lastsMillis) end();
        if (held) return true;
        uses += 1 + bytes / BYTES_PER_USE;
        if (uses >= neededUses && all.hasRoom() && !isHeldOrAskedFor()) ask();
        return false;
    }

    private boolean isIdle() {
        return client.millis() - usedAtMillis > IDLE.toMillis();
    }

    private void ask() {
        long asked = ++number;
        long atMillis = client.millis();
        all.add(file.handle(), this);
        client.sendAside(FileCall.of(new FileOperation.Lease(type), file), reply -> {
            if (asked != number) return;
            if (reply.failed()) yieldToOthers();
            else granted(atMillis, reply.result());
        });
    }

    /** The submitter's kernel would break it so many {@code seconds} after a recall. */
    void granted(long whenAskedMillis, long seconds) {
        held = true;
        askedAtMillis = whenAskedMillis;
        usedAtMillis = client.millis();
        lastsMillis = TimeUnit.SECONDS.toMillis(seconds) / PARTS_OF_BREAK_TIME;
        all.add(file.handle(), this);
    }

    void endIfIdle() {
        if (held && isIdle()) end();
    }

    /** Others use the file too, so this asks less and less often. */
    void yieldToOthers() {
        neededUses = Math.min(2 * neededUses, AT_MOST_AFTER_USES);
        node.isContended = true;
        end();
    }

    boolean isHeld() {
        return held;
    }

    boolean isHeldOrAskedFor() {
        return all.has(file.handle());
    }

    void end() {
        if (isHeldOrAskedFor()) end(() -> {});
    }

    /** The call follows every write that was answered early. {@code then} runs when the lease is in nobody's way. */
    void end(Runnable then) {
        all.remove(file.handle());
        number++;
        held = false;
        uses = 0;
        onEnd.run();
        client.sendAside(FileCall.of(new FileOperation.Lease(FileCall.UNLOCKED), file), reply -> then.run());
    }
}
