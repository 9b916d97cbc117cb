package potluck.share.software;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.platform.time.Clock;
import potluck.protocol.files.DirectoryPage;
import potluck.protocol.files.Errno;
import potluck.protocol.files.FileCall;
import potluck.protocol.files.FileOperation;
import potluck.protocol.files.FileReply;
import potluck.share.content.Content;

/**
 * Gets listings and files of software. The hash of each piece comes from the submitter, and its bytes from wherever they are. On a long
 * link, each round trip that a rank must wait for anyway takes some {@link Guesses} along.
 */
final class SoftwareReader {
    private static final long LONG_LINK_NANOS = TimeUnit.MILLISECONDS.toNanos(4);
    // The first calls are slow on any link, while both ends start.
    private static final int CALLS_TO_JUDGE_LINK = 12;
    private static final int MOST_DIRECTORIES = 32;
    private static final int MOST_HASHES = 400;
    private static final int MOST_HASHED_BYTES = 16 << 20;
    private static final int LEAST_GUESSED_BYTES = 64 << 10;
    private static final int MOST_GUESSED_BYTES = 8 << 20;
    // Guesses may make a rank wait for about so many round trips in place of one.
    private static final int TOLERATED_ROUND_TRIPS = 3;

    private final SoftwareListings listings;
    private final Clock clock;
    private final Guesses guesses = new Guesses();
    private SoftwareSources sources;
    private long roundTripNanos = Long.MAX_VALUE;
    private int timedCalls;
    private int guessedBytes = Content.PIECE_BYTES;

    SoftwareReader(SoftwareListings listings, SoftwareSources sources, Clock clock) {
        this.listings = listings;
        this.sources = sources;
        this.clock = clock;
    }

    SoftwareSources sources() {
        return sources;
    }

    void passTo(SoftwareSources later) {
        sources = later;
    }

    private boolean isFar() {
        return timedCalls >= CALLS_TO_JUDGE_LINK && roundTripNanos >= LONG_LINK_NANOS;
    }

    private static FileCall listing(SoftwareEntry directory, long after) {
        return FileCall.of(new FileOperation.ListPage(after), FileCall.Target.ofPath(directory.path(), 0));
    }

    /** One round trip, for {@code needed} and for guesses. Gives the reply to the first, or null if that is null. */
    private @Nullable FileReply ask(@Nullable FileCall needed) throws IOException, Unavailable {
        List<SoftwareEntry> directories = new ArrayList<>();
        while (isFar()
                && listings.size() < SoftwareFileSystem.MAX_ENTRIES / 4
                && directories.size() < MOST_DIRECTORIES
                && !guesses.directories().isEmpty()) {
            SoftwareEntry next = guesses.directories().remove();
            if (next.children == null && !listing(next, 0).equals(needed)) directories.add(next);
        }
        List<Piece> unhashed = isFar() ? first(guesses.unhashed().limit(MOST_HASHES), MOST_HASHED_BYTES) : List.of();
        List<FileCall> calls = Stream.of(
                        Stream.ofNullable(needed),
                        directories.stream().map(directory -> listing(directory, 0)),
                        unhashed.stream().map(Piece::askForHash))
                .flatMap(some -> some)
                .toList();
        long began = clock.nanos();
        Iterator<FileReply> replies = sources.submitter().callAll(calls).iterator();
        if (!calls.isEmpty()) {
            roundTripNanos = Math.min(roundTripNanos, clock.nanos() - began);
            timedCalls++;
        }
        FileReply answer = needed == null ? null : replies.next();
        for (SoftwareEntry directory : directories) {
            FileReply reply = replies.next();
            if (!reply.failed()) add(directory, reply);
        }
        for (Piece piece : unhashed) {
            if (!note(piece, replies.next())) guesses.drop(piece);
        }
        return answer;
    }

    private static List<Piece> first(Stream<Piece> pieces, int bytes) {
        AtomicLong left = new AtomicLong(bytes);
        return pieces.takeWhile(piece -> left.addAndGet(-piece.length()) >= 0).toList();
    }

    private static boolean note(Piece piece, FileReply hash) {
        if (!hash.failed())
            piece.file().hashes.put(piece.index(), US_ASCII.decode(hash.data()).toString());
        return !hash.failed();
    }

    List<SoftwareEntry> childrenOf(SoftwareEntry directory) throws IOException, Unavailable {
        if (directory.children != null) return directory.children;
        return add(directory, Objects.requireNonNull(ask(listing(directory, 0))));
    }

    private List<SoftwareEntry> add(SoftwareEntry directory, FileReply firstPage) throws IOException, Unavailable {
        List<DirectoryPage.Entry> listed = new ArrayList<>();
        for (FileReply reply = firstPage; reply.errno() != Errno.ENOENT; ) {
            if (reply.failed()) throw new Unavailable("/" + directory.path() + " cannot be listed on the submitter");
            DirectoryPage page = DirectoryPage.in(reply);
            listed.addAll(page.entries());
            if (listings.size() + listed.size() > SoftwareFileSystem.MAX_ENTRIES)
                throw new Unavailable("the directories of software that it has looked into hold more than "
                        + SoftwareFileSystem.MAX_ENTRIES
                        + " files; name data of that size with --input, not as software");
            if (!page.more()) break;
            reply = sources.submitter().call(listing(directory, page.listing()));
        }
        List<SoftwareEntry> children = listings.add(directory, listed);
        if (isFar()) guesses.listed(directory, children);
        return children;
    }

    /** Gives fewer bytes than {@code size} only at the end of the file. */
    ByteBuffer read(SoftwareEntry file, long offset, int size) throws IOException, Unavailable {
        ByteBuffer bytes = ByteBuffer.allocate((int) Math.max(0, Math.min(size, file.status.size() - offset)));
        while (bytes.hasRemaining()) {
            long at = offset + bytes.position();
            Piece piece = new Piece(file, (int) (at / Content.PIECE_BYTES));
            int within = (int) (at % Content.PIECE_BYTES);
            prepare(piece);
            bytes.put(read(piece, within, Math.min(bytes.remaining(), piece.length() - within)));
            if (isFar() && guesses.wants(piece)) guesses.search(piece, read(piece, 0, piece.length()));
        }
        return bytes.flip();
    }

    private ByteBuffer read(Piece piece, int offset, int length) throws IOException, Unavailable {
        ByteBuffer part = sources.pieces().read(piece.wanted(), offset, length);
        if (part == null) throw changed(piece.file());
        return part;
    }

    /** Afterwards its hash is known. */
    private void prepare(Piece piece) throws IOException, Unavailable {
        boolean wasKnown = piece.hash() != null;
        if (isFar() && !(wasKnown && sources.pieces().isAtHand(piece.wanted()))) guesses.missed(piece);
        if (!wasKnown && !note(piece, Objects.requireNonNull(ask(piece.askForHash())))) throw changed(piece.file());
        if (!isFar() || sources.pieces().isAtHand(piece.wanted())) return;
        if (wasKnown
                && first(guesses.pieces().stream(), guessedBytes).stream()
                                .filter(next -> next.hash() == null)
                                .count()
                        > TOLERATED_ROUND_TRIPS) ask(null);
        fetchWithGuesses(piece);
    }

    private void fetchWithGuesses(Piece piece) throws IOException {
        Set<Piece> batch = new LinkedHashSet<>(List.of(piece));
        int bytes = 0;
        for (Iterator<Piece> each = guesses.pieces().iterator();
                each.hasNext() && bytes < guessedBytes && batch.size() < MOST_HASHES; ) {
            Piece next = each.next();
            if (next.hash() == null) continue;
            each.remove();
            if (!sources.pieces().isAtHand(next.wanted()) && batch.add(next)) bytes += next.length();
        }
        long began = clock.nanos();
        sources.pieces().fetchAhead(batch.stream().map(Piece::wanted).toList());
        long roundTrips = (clock.nanos() - began) / roundTripNanos;
        if (roundTrips > TOLERATED_ROUND_TRIPS) guessedBytes = Math.max(LEAST_GUESSED_BYTES, guessedBytes * 2 / 3);
        else if (bytes >= guessedBytes) guessedBytes = Math.min(MOST_GUESSED_BYTES, 2 * guessedBytes);
    }

    private static Unavailable changed(SoftwareEntry file) {
        return new Unavailable(
                "/" + file.path() + " cannot be read on the submitter, or has changed there since the job began");
    }
}
