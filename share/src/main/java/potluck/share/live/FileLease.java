package potluck.share.live;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import potluck.protocol.files.FileCall;
import potluck.protocol.files.FileOperation;

/**
 * A busy file's lease. While it is held, the submitter's kernel makes anyone else who opens the file wait, and this worker
 * is told. So reading ahead and answering writes early are never seen, not even by the submitter's own ranks.
 * The kernel does not wait for ever, and an outage may keep the news away, so a lease is used for only a part of that time.
 */
final class FileLease {
    private static final Duration IDLE = Duration.ofMillis(300);
    private static final int FIRST_AFTER_USES = 8;
    private static final int AT_MOST_AFTER_USES = 4096;
    private static final int BYTES_PER_USE = 64 << 10;
    // Each may hold a megabyte that was read ahead.
    private static final int MAX_LEASES = 16;
    private static final int PARTS_OF_BREAK_TIME = 4;

    private final FileClient client;
    private final Map<Long, FileLease> byHandle;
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

    /** {@code byHandle} has those of the mount that are held or asked for. */
    FileLease(
            FileClient client, Map<Long, FileLease> byHandle, FileCall.Target file, boolean writable, Runnable onEnd) {
        this.client = client;
        this.byHandle = byHandle;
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
        if (uses >= neededUses && byHandle.size() < MAX_LEASES && byHandle.putIfAbsent(file.handle(), this) == null)
            ask();
        return false;
    }

    private boolean isIdle() {
        return client.millis() - usedAtMillis > IDLE.toMillis();
    }

    private void ask() {
        long asked = ++number;
        askedAtMillis = client.millis();
        client.send(FileCall.of(new FileOperation.Lease(type), file), reply -> {
            if (asked != number) return;
            held = !reply.failed();
            lastsMillis = TimeUnit.SECONDS.toMillis(reply.result()) / PARTS_OF_BREAK_TIME;
            if (held) endWhenIdle(asked);
            else yieldToOthers();
        });
    }

    private void endWhenIdle(long asked) {
        client.after(IDLE, () -> {
            if (asked != number) return;
            if (isIdle()) end();
            else endWhenIdle(asked);
        });
    }

    /** Others use the file too, so this asks less and less often. */
    void yieldToOthers() {
        neededUses = Math.min(2 * neededUses, AT_MOST_AFTER_USES);
        end();
    }

    boolean isHeld() {
        return held;
    }

    boolean isHeldOrAskedFor() {
        return equals(byHandle.get(file.handle()));
    }

    /** The call follows every write that was answered early. */
    void end() {
        if (!byHandle.remove(file.handle(), this)) return;
        number++;
        held = false;
        uses = 0;
        onEnd.run();
        client.send(FileCall.of(new FileOperation.Lease(FileCall.UNLOCKED), file), reply -> {});
    }
}
