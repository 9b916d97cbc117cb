package potluck.handover.submitter;

import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.UncheckedIOException;
import java.net.ProtocolException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.core.Text;
import potluck.core.workspace.Permission;
import potluck.handover.files.PublicSystem;
import potluck.handover.files.TreeEntry;
import potluck.handover.files.TreeList;
import potluck.handover.files.TreeScan;
import potluck.handover.link.HandOverCall;
import potluck.handover.link.Wire;
import potluck.platform.RawPaths;
import potluck.platform.Resources;
import potluck.platform.time.Clock;

/** Makes a taker's files what one more job is to find. */
final class Upload {
    private static final long FIRST_WORD_MILLIS = 1500;
    private static final long BETWEEN_WORDS_MILLIS = 5000;

    private final Clock clock;
    private final TakerLink taker;
    private final Resources connections;
    private final Consumer<String> say;
    private long nextWordAt;
    private long bytesRead;

    /** Closing {@code connections} ends it. */
    Upload(Clock clock, TakerLink taker, Resources connections, Consumer<String> say) {
        this.clock = clock;
        this.taker = taker;
        this.connections = connections;
        this.say = say;
        nextWordAt = clock.millis() + FIRST_WORD_MILLIS;
    }

    private void sayNowAndThen(Supplier<String> line) {
        if (connections.isClosed()) throw new UncheckedIOException(new InterruptedIOException());
        if (clock.millis() < nextWordAt) return;
        nextWordAt = clock.millis() + BETWEEN_WORDS_MILLIS;
        say.accept(line.get());
    }

    private void onRead(long bytes) {
        bytesRead += bytes;
        sayNowAndThen(() -> "reading this machine's software and the job's files, which is needed only once: "
                + Text.size(bytesRead) + " so far");
    }

    /** {@code systemList} is where this node keeps the list of its system. */
    void send(HandOverCall.Sandboxed deputy, JobReach job, List<JobReach> earlier, List<Path> secrets, Path systemList)
            throws IOException {
        UsersFiles files =
                new UsersFiles(Stream.concat(earlier.stream(), Stream.of(job)).toList());
        try (Wire wire = connections.add(taker.open(new HandOverCall.Prepare(deputy)))) {
            wire.receive(Boolean.class);
            long bytes = TreeScan.of(files, taker.list("own"), this::onRead).bytes();
            PublicSystem system = PublicSystem.ofSubmitter(
                    Stream.concat(secrets.stream(), job.pathsOf(Permission.Kind.DENIED).stream())
                            .toList());
            wire.send(new HandOverCall.SystemNow(
                    TreeScan.of(system, systemList, this::onRead).digest(), bytes));
            if (wire.receive(Boolean.class)) {
                wire.sendList(systemList);
                try (TreeList.Reader listed = new TreeList.Reader(systemList)) {
                    sendWanted(
                            wire,
                            path -> listed.seek(path) == null ? null : system.place(path),
                            "this machine's system");
                }
            }
            wire.receive(Boolean.class);
        }
        try (Wire wire = connections.add(taker.open(new HandOverCall.Push()))) {
            push(wire, files, new UsersFiles(List.of(job)), new UsersFiles(earlier), earlier.isEmpty());
        }
    }

    /** With {@code isAlone}, no job needs anything that is there now. */
    private void push(Wire wire, UsersFiles files, UsersFiles ofThisJob, UsersFiles ofEarlier, boolean isAlone)
            throws IOException {
        Map<String, TreeEntry> mine = TreeList.load(taker.list("own"));
        wire.receiveList(taker.list("theirs"));
        Map<String, TreeEntry> theirs = TreeList.load(taker.list("theirs"));
        // Where the two sides last agreed.
        Map<String, TreeEntry> base = isAlone ? new HashMap<>(theirs) : TreeList.load(taker.list("base"));
        List<TreeEntry> going = new ArrayList<>();
        List<TreeEntry> coming = new ArrayList<>();
        for (String path : Stream.concat(mine.keySet().stream(), base.keySet().stream())
                .distinct()
                .toList()) {
            TreeEntry own = mine.get(path);
            TreeEntry other = theirs.get(path);
            if (!isAlone
                    && (own == null
                            ? Files.exists(RawPaths.of(path), LinkOption.NOFOLLOW_LINKS)
                            : TreeEntry.same(own, base.get(path)))) continue;
            boolean isInUse = base.containsKey(path) && ofEarlier.mayRead(path);
            if (isInUse && !ofThisJob.mayRead(path)) continue;
            if (!TreeEntry.same(other, base.get(path)) && !TreeEntry.same(other, own))
                throw Failure.cannot(
                                "cannot hand another job to " + taker.name(),
                                path + " has changed both here and there, since an earlier job of yours went there",
                                "wait for that job, or hand this one to another node")
                        .exception();
            if (isInUse && !TreeEntry.same(own, other))
                throw Failure.cannot(
                                "cannot hand another job to " + taker.name(),
                                path + " has changed here, and an earlier job of yours there may still read it",
                                "undo that, and work in a copy of the directory; or wait for that job, or hand this one to another node")
                        .exception();
            if (own == null && other != null) going.add(other);
            else if (own != null && !(isAlone ? TreeEntry.identical(own, other) : TreeEntry.same(own, other)))
                coming.add(own);
            base.compute(path, (any, before) -> own);
        }
        for (List<TreeEntry> entries : List.of(going, coming)) {
            TreeList.save(taker.list("sent"), entries);
            wire.sendList(taker.list("sent"));
        }
        Set<String> offered = coming.stream().map(TreeEntry::path).collect(Collectors.toSet());
        sendWanted(wire, path -> offered.contains(path) ? files.place(path) : null, "the job's files and software");
        wire.receive(Boolean.class);
        TreeList.save(taker.list("base"), base.values());
    }

    /** Gives null for a path that the taker has not been offered. */
    private interface Offered {
        @Nullable
        Path place(String path) throws IOException;
    }

    private void sendWanted(Wire wire, Offered offered, String what) throws IOException {
        long total = wire.receive(HandOverCall.Wanted.class).bytes();
        wire.receiveList(taker.list("wanted"));
        if (total > 0)
            say.accept("sending " + Text.size(total) + " of " + what + " to " + taker.name() + ", which has the rest");
        nextWordAt = clock.millis() + BETWEEN_WORDS_MILLIS;
        AtomicLong sent = new AtomicLong();
        try (TreeList.Reader wanted = new TreeList.Reader(taker.list("wanted"))) {
            for (TreeEntry entry = wanted.take(); entry != null; entry = wanted.take()) {
                Path file = offered.place(entry.path());
                if (file == null) throw new ProtocolException("it asks for a file that is not the job's");
                try (InputStream in = Files.newInputStream(file, LinkOption.NOFOLLOW_LINKS)) {
                    wire.sendBody(in, bytes -> {
                        sent.addAndGet(bytes);
                        sayNowAndThen(() -> "sent " + Text.size(sent.get()) + " of " + Text.size(total));
                    });
                }
            }
        }
    }
}
