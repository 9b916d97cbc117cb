package potluck.share.live;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.platform.Quietly;
import potluck.protocol.files.FileOperation;
import potluck.protocol.files.FileStatus;
import potluck.protocol.files.OpenedFile;

/** The numbers by which the kernel names open files and directories. */
final class FileTable {
    static final int O_CREAT = 0100;
    static final int O_TRUNC = 01000;

    private static final int FIRST_BYTES = 64 << 10;
    private static final Duration CLAIM_TIME = Duration.ofSeconds(1);
    private static final String LAST_NUMBER = "F";

    private final OpenFile.Mount mount;
    private final RecentStatus recent;
    private final Map<Long, OpenFile> files = new HashMap<>();
    private final Map<Long, OpenDirectory> directories = new HashMap<>();
    // By thread: what was opened as it was looked up, before the kernel has asked for that.
    private final Map<Long, OpenFile> unclaimed = new HashMap<>();
    private boolean isSweeping;
    private long last;

    /** It begins with what an earlier agent had open. */
    FileTable(OpenFile.Mount mount, InodeTable nodes, RecentStatus recent) {
        this.mount = mount;
        this.recent = recent;
        ByteBuffer noted = mount.notes().get(LAST_NUMBER);
        last = noted == null ? 0 : noted.getLong();
        OpenFile.noted(mount, nodes).forEach(file -> files.put(file.number, file));
        directories.putAll(OpenDirectory.noted(mount, nodes));
    }

    @Nullable
    OpenFile find(long number) {
        return files.get(number);
    }

    OpenFile file(long number) {
        return Objects.requireNonNull(files.get(number));
    }

    OpenDirectory directory(long number) {
        return Objects.requireNonNull(directories.get(number));
    }

    List<OpenFile> files() {
        return List.copyOf(files.values());
    }

    /** Those of files and of listings. */
    List<Long> handles() {
        return Stream.concat(
                        files.values().stream().map(file -> file.target().handle()),
                        directories.values().stream().flatMap(directory -> directory.listing().stream()))
                .toList();
    }

    private long nextNumber() {
        mount.notes().put(LAST_NUMBER, ++last);
        return last;
    }

    /** {@code known} is what had that name last, if anything. */
    FileOperation.Open opening(int flags, @Nullable Inode known) {
        boolean wantsLease =
                OpenFile.onlyReads(flags) && mount.leases().hasRoom() && (known == null || !known.isContended);
        // The submitter would otherwise have to ask for them back.
        if (known != null && !OpenFile.onlyReads(flags)) List.copyOf(known.open).forEach(OpenFile::endLease);
        return new FileOperation.Open(flags, wantsLease ? FIRST_BYTES : 0);
    }

    /** What was known when a file was asked for. */
    record Asked(int flags, long thread, long atMillis, long atNanos, RecentStatus.Quiet quiet) {}

    /** For a call that is about to be sent. */
    Asked asking(int flags, long thread) {
        return new Asked(flags, thread, mount.client().millis(), mount.client().nanos(), recent.withNextCall());
    }

    private OpenFile opened(Inode node, Asked asked, OpenedFile reply) {
        OpenFile file = OpenFile.opened(mount, nextNumber(), node, asked, reply);
        FileStatus status = reply.status();
        boolean isNew = (asked.flags() & (O_CREAT | O_TRUNC)) != 0 && status.size() == 0;
        if (reply.leaseSeconds() > 0 || isNew)
            recent.opened(node, status, asked.quiet(), asked.atNanos(), reply.leaseSeconds() > 0);
        if ((asked.flags() & O_TRUNC) != 0 && node.pages != null) file.changePages(pages -> pages.truncate(0));
        return file;
    }

    private long give(OpenFile file) {
        files.put(file.number, file);
        file.note();
        return file.number;
    }

    /** Gives the number for the kernel. */
    long add(Inode node, Asked asked, OpenedFile reply) {
        return give(opened(node, asked, reply));
    }

    /** For {@link #claim}. A thread may be killed before that, or refused by its own kernel. */
    void offer(Inode node, Asked asked, OpenedFile reply) {
        Optional.ofNullable(unclaimed.put(asked.thread(), opened(node, asked, reply)))
                .ifPresent(OpenFile::close);
        if (!isSweeping) sweepLater();
    }

    private void sweepLater() {
        isSweeping = !unclaimed.isEmpty();
        List<OpenFile> old = new ArrayList<>(unclaimed.values());
        if (isSweeping)
            mount.client().after(CLAIM_TIME, () -> {
                old.stream().filter(file -> unclaimed.remove(file.opener, file)).forEach(OpenFile::close);
                sweepLater();
            });
    }

    /** Gives the number of what the thread has just looked up, if that was opened as it wants it. */
    Optional<Long> claim(long thread, Inode node, int flags) {
        OpenFile file = unclaimed.remove(thread);
        if (file == null) return Optional.empty();
        if (file.node.equals(node) && file.isOpenAs(flags) && (flags & O_TRUNC) == 0) return Optional.of(give(file));
        file.close();
        return Optional.empty();
    }

    /** The thread has gone on to something else. */
    void withdraw(long thread) {
        Optional.ofNullable(unclaimed.remove(thread)).ifPresent(OpenFile::close);
    }

    long addDirectory(Inode node) {
        long number = nextNumber();
        directories.put(number, new OpenDirectory(mount, number, node));
        return number;
    }

    /** Gives it if it is a file, which the caller closes. */
    @Nullable
    OpenFile remove(long number) {
        Optional.ofNullable(directories.remove(number)).ifPresent(OpenDirectory::close);
        return files.remove(number);
    }

    /** The mount is over for this agent. */
    void closePages() {
        files.values().forEach(file -> Quietly.close(file.node.pages));
    }
}
