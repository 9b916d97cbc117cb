package potluck.share.content;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import potluck.platform.time.Clock;

/** What {@code stat} says of a file. No program can set the change time, so an equal stamp means an untouched file. */
public record Stamp(long inode, long size, int mode, long modifiedNanos, long changedNanos) {
    private static final int TYPE = 0170000;
    private static final long SECOND = TimeUnit.SECONDS.toNanos(1);
    private static final long KERNEL_TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    /** Of the path itself, even if it is a link; null if there is nothing. */
    public static @Nullable Stamp find(Path path) throws IOException {
        try {
            return of(path);
        } catch (NoSuchFileException e) {
            return null;
        }
    }

    /** Of the path itself, even if it is a link. */
    public static Stamp of(Path path) throws IOException {
        return read(path, LinkOption.NOFOLLOW_LINKS);
    }

    public static Stamp ofTarget(Path path) throws IOException {
        return read(path);
    }

    private static Stamp read(Path path, LinkOption... options) throws IOException {
        Map<String, Object> stat = Files.readAttributes(path, "unix:ino,size,mode,lastModifiedTime,ctime", options);
        return new Stamp(
                (Long) field(stat, "ino"),
                (Long) field(stat, "size"),
                (Integer) field(stat, "mode"),
                ((FileTime) field(stat, "lastModifiedTime")).to(TimeUnit.NANOSECONDS),
                ((FileTime) field(stat, "ctime")).to(TimeUnit.NANOSECONDS));
    }

    private static Object field(Map<String, Object> stat, String name) {
        return Objects.requireNonNull(stat.get(name), name);
    }

    /** The wall clock, in the unit of a stamp. */
    public static long nowNanos() {
        return TimeUnit.MILLISECONDS.toNanos(Clock.machine().wallMillis());
    }

    /** Whether {@code path} is still as it was. */
    public boolean matches(Path path) {
        try {
            return equals(of(path));
        } catch (IOException e) {
            return false;
        }
    }

    /**
     * Whether the last change surely came before that moment. File times move in ticks, of up to two seconds on file
     * systems that keep no fractions, and two changes within one tick leave the same stamp.
     */
    public boolean settledBefore(long epochNanos) {
        long tick = changedNanos % SECOND == 0 ? 2 * SECOND : KERNEL_TICK_NANOS;
        return changedNanos + tick < epochNanos;
    }

    /** Waits out one tick of the kernel's clock if that will do, and gives {@link #settledBefore} now. */
    public boolean awaitSettled() {
        long left = changedNanos + KERNEL_TICK_NANOS - nowNanos();
        if (left >= 0 && left <= KERNEL_TICK_NANOS) LockSupport.parkNanos(left + TimeUnit.MILLISECONDS.toNanos(2));
        return settledBefore(nowNanos());
    }

    public boolean isFile() {
        return (mode & TYPE) == 0100000;
    }

    public boolean isDirectory() {
        return (mode & TYPE) == 0040000;
    }

    public boolean isLink() {
        return (mode & TYPE) == 0120000;
    }

    public boolean isExecutable() {
        return (mode & 0111) != 0;
    }

    /** Names a file that is none of the three kinds above. */
    public String specialKind() {
        return switch (mode & TYPE) {
            case 0140000 -> "a socket";
            case 0010000 -> "a named pipe";
            default -> "a device";
        };
    }
}
