package potluck.worker.volunteer;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import potluck.core.Quantities;
import potluck.platform.host.Power;
import potluck.platform.host.SystemFiles;

/** Tells whether the machine's own user is at it: recent input, other load, or running on battery. */
final class IdleSensor {
    static final Duration QUIET = Duration.ofMinutes(5);

    private static final double BUSY_CORES = 0.5;
    private static final long LOAD_WINDOW_MILLIS = 10_000;
    private static final long DESKTOP_EVERY_MILLIS = 10_000;
    private static final int TICKS_PER_SECOND = 100;
    private static final Pattern INPUT_INTERRUPT = Pattern.compile("i8042|i2c[-_]hid|ELAN|SYNA");

    private final Path root;
    private final Desktop desktop;
    private long interrupts = -1;
    private long inputAt = Long.MIN_VALUE / 2;
    private long desktopAskedAt = Long.MIN_VALUE / 2;
    private long loadTicks = -1;
    private long loadAt;
    private double load;

    /** {@code root} holds {@code proc}, {@code sys} and {@code dev}. */
    IdleSensor(Path root, Desktop desktop) {
        this.desktop = desktop;
        this.root = root;
    }

    Optional<String> whyInUse(long uptimeMillis, Instant now) {
        watchInterrupts(uptimeMillis);
        askDesktop(uptimeMillis);
        watchLoad(uptimeMillis);
        if (Power.isOnBattery(root)) return Optional.of("it is on battery");
        if (uptimeMillis - inputAt < QUIET.toMillis() || terminalsWereUsed(now))
            return Optional.of("somebody has used it in the last " + Quantities.format(QUIET));
        return load > BUSY_CORES ? Optional.of("other programs keep it busy") : Optional.empty();
    }

    /** Typing on a terminal, local or remote, moves its time of access, as {@code w} shows. */
    private boolean terminalsWereUsed(Instant now) {
        return Stream.concat(
                        SystemFiles.list(root.resolve("dev/pts")).stream(),
                        IntStream.rangeClosed(1, 8).mapToObj(i -> root.resolve("dev/tty" + i)))
                .filter(terminal -> terminal.getFileName().toString().matches("(tty)?\\d+"))
                .anyMatch(terminal -> {
                    try {
                        Instant typed = Files.readAttributes(terminal, BasicFileAttributes.class)
                                .lastAccessTime()
                                .toInstant();
                        return Duration.between(typed, now).abs().compareTo(QUIET) < 0;
                    } catch (IOException e) {
                        return false;
                    }
                });
    }

    /** A laptop's own keyboard and touchpad can be seen whoever is logged in. */
    private void watchInterrupts(long now) {
        long count = SystemFiles.read(root.resolve("proc/interrupts"))
                .lines()
                .filter(line -> INPUT_INTERRUPT.matcher(line).find())
                .flatMap(line ->
                        Arrays.stream(line.strip().split("\\s+")).skip(1).takeWhile(word -> word.matches("\\d{1,18}")))
                .mapToLong(Long::parseLong)
                .sum();
        if (interrupts >= 0 && count != interrupts) inputAt = now;
        interrupts = count;
    }

    /** USB keyboards show only to the desktop. */
    private void askDesktop(long now) {
        if (now - desktopAskedAt < DESKTOP_EVERY_MILLIS) return;
        desktopAskedAt = now;
        desktop.idleMillis().ifPresent(idle -> inputAt = Math.max(inputAt, now - idle));
    }

    /** Jobs run at low priority, which the kernel counts apart, so they do not make the machine look busy. */
    private void watchLoad(long now) {
        if (loadTicks >= 0 && now - loadAt < LOAD_WINDOW_MILLIS) return;
        long ticks = SystemFiles.numberField(SystemFiles.read(root.resolve("proc/stat")), "cpu ");
        if (loadTicks >= 0) load = (ticks - loadTicks) * 1000.0 / TICKS_PER_SECOND / (now - loadAt);
        loadTicks = ticks;
        loadAt = now;
    }
}
