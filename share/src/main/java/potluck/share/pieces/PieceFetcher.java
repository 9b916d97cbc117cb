package potluck.share.pieces;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.core.Failure;
import potluck.platform.Quietly;
import potluck.platform.time.Clock;
import potluck.protocol.files.PieceProtocol;
import potluck.protocol.files.PieceProtocol.Request;
import potluck.share.content.Content;
import potluck.share.content.Failures;
import potluck.share.content.Timeouts;

/**
 * Asks a job's sources for pieces, and passes over a source that fails, falls silent or sends wrong bytes. It works on
 * its caller's thread, and for one caller at a time. Any thread may close it.
 */
public final class PieceFetcher implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(PieceFetcher.class);

    /** A source that keeps breaking off is tried again for as long as each try brings something. */
    private static final int FRUITLESS_ROUNDS = 2;

    private static final long SMALL_BYTES = 128 << 10;

    interface Receiver {
        /** Gives false if the piece has the wrong hash. Its bytes last until the next piece is fetched. */
        boolean take(Request request, byte[] piece) throws IOException;
    }

    private enum Outcome {
        DONE,
        /** The source answers, but not with that piece. */
        REFUSED,
        BROKEN
    }

    private static final class SourceFailed extends Exception {
        private final Outcome outcome;

        SourceFailed(Outcome outcome, String reason) {
            super(reason);
            this.outcome = outcome;
        }
    }

    private record Link(DataInputStream in, DataOutputStream out, Closeable end) {}

    private final String ticket;
    private final List<Source> sources;
    private final Timeouts timeouts;
    private final Clock clock;
    private final Map<Source, Link> links = new ConcurrentHashMap<>();
    private final Map<String, String> complaints = new LinkedHashMap<>();
    private byte[] buffer = new byte[0];
    private int current;
    private long fetchedBytes;
    private volatile boolean closed;

    /** {@code sources} are in the order that {@link SourceOrder} gives. */
    public PieceFetcher(String ticket, List<Source> sources, Timeouts timeouts, Clock clock) {
        this.ticket = ticket;
        this.sources = List.copyOf(sources);
        this.timeouts = timeouts;
        this.clock = clock;
    }

    long fetchedBytes() {
        return fetchedBytes;
    }

    /** Fetches the pieces in their order, and throws a failure that names each source if none can give the rest. */
    void fetchAll(List<Request> requests, Receiver receiver) throws IOException {
        Deque<Request> left = new ArrayDeque<>(requests);
        Duration stall = timeouts.stalledSource();
        try {
            if (!left.isEmpty() && !isWorthConnecting(0, requests))
                ask(sources.get(sources.size() - 1), stall, left, receiver);
            for (int fruitless = 0; !left.isEmpty(); current = (current + 1) % sources.size()) {
                if (fruitless >= FRUITLESS_ROUNDS * sources.size())
                    throw noSource().exception();
                int before = left.size();
                if (ask(sources.get(current), stall, left, receiver) == Outcome.DONE) return;
                fruitless = left.size() < before ? 0 : fruitless + 1;
            }
        } finally {
            sources.forEach(this::hangUp);
        }
    }

    /** A new connection costs more than a few bytes from the submitter, to which there is one already. */
    private boolean isWorthConnecting(long earlierBytes, Collection<Request> requests) {
        return sources.isEmpty()
                || !sources.get(current).needsConnecting()
                || earlierBytes + requests.stream().mapToLong(Request::length).sum() > SMALL_BYTES;
    }

    /** The source to begin with for pieces of software. */
    private int firstFor(Collection<Request> requests) {
        current = Math.max(current, SourceOrder.parentAmong(sources.size()));
        return isWorthConnecting(fetchedBytes, requests) ? current : sources.size() - 1;
    }

    /**
     * Fetches a piece that a rank waits for, and keeps the connection for the next. The submitter is waited for without
     * limit, since the job may outlast an outage.
     *
     * @return bytes that last until the next call, or null if the submitter answers, but no longer has that piece
     */
    byte @Nullable [] fetchOne(Request request, Content piece) throws IOException {
        if (sources.isEmpty()) return null;
        Receiver receiver = (asked, bytes) -> piece.hasPiece(0, bytes);
        Deque<Request> left = new ArrayDeque<>(List.of(request));
        int submitter = sources.size() - 1;
        for (int next = firstFor(left); next < submitter; next++) {
            Outcome outcome = ask(sources.get(next), timeouts.stalledPeer(), left, receiver);
            if (outcome == Outcome.DONE) return buffer;
            if (outcome == Outcome.BROKEN) current = next + 1;
        }
        Outcome outcome = ask(sources.get(submitter), Duration.ZERO, left, receiver);
        if (outcome == Outcome.BROKEN) throw new IOException(noSource().cause());
        return outcome == Outcome.DONE ? buffer : null;
    }

    /** Asks only the source that {@link #fetchOne} would ask first, and stops at the first piece that it does not give. */
    void fetchSome(List<Request> requests, Receiver receiver) throws IOException {
        int first = firstFor(requests);
        boolean isSubmitter = first == sources.size() - 1;
        Outcome outcome = ask(
                sources.get(first),
                isSubmitter ? Duration.ZERO : timeouts.stalledPeer(),
                new ArrayDeque<>(requests),
                receiver);
        if (outcome == Outcome.BROKEN && !isSubmitter) current++;
    }

    /** Removes from {@code left} each piece that the receiver takes. A {@code stall} of zero means no limit. */
    private Outcome ask(Source source, Duration stall, Deque<Request> left, Receiver receiver) throws IOException {
        try {
            while (!left.isEmpty()) {
                List<Request> batch =
                        left.stream().limit(PieceProtocol.MAX_BATCH).toList();
                Link link = send(source, stall, batch);
                for (Request request : batch) {
                    Failures.stopIfInterrupted();
                    if (!receiver.take(request, receive(link.in(), request.length(), stall)))
                        throw new SourceFailed(Outcome.REFUSED, "it sent a piece with the wrong hash");
                    fetchedBytes += left.remove().length();
                }
            }
            return Outcome.DONE;
        } catch (SourceFailed e) {
            hangUp(source);
            Failures.stopIfInterrupted();
            String reason = Failures.describe(e);
            if (!reason.equals(complaints.put(source.name(), reason)))
                LOG.info("passing over {} as a source of pieces: {}", source.name(), reason);
            return e.outcome;
        }
    }

    private Link send(Source source, Duration stall, List<Request> batch) throws SourceFailed {
        try {
            Link link = links.get(source);
            if (link == null) {
                Duration silence = stall.compareTo(timeouts.silentSource()) < 0 ? stall : timeouts.silentSource();
                Source.Connection opened = source.open(silence);
                link = new Link(
                        new DataInputStream(new BufferedInputStream(opened.in())),
                        new DataOutputStream(new BufferedOutputStream(opened.out())),
                        opened.end());
                links.put(source, link);
            }
            if (closed) throw new IOException("the job is over");
            PieceProtocol.write(link.out(), new PieceProtocol.Batch(ticket, batch));
            return link;
        } catch (IOException e) {
            throw new SourceFailed(Outcome.BROKEN, Failures.describe(e));
        }
    }

    private byte[] receive(DataInputStream in, int length, Duration stall) throws SourceFailed {
        long askedAt = clock.millis();
        try {
            int answer = in.readUnsignedByte();
            for (; answer == PieceProtocol.WAIT; answer = in.readUnsignedByte()) {
                if (!stall.isZero() && clock.millis() - askedAt >= stall.toMillis())
                    throw new IOException("it sent nothing for " + stall.toSeconds() + " s");
            }
            if (answer == PieceProtocol.MISSING) throw new SourceFailed(Outcome.REFUSED, "it does not have them");
            if (answer != PieceProtocol.PIECE) throw new IOException("its answer makes no sense");
            if (buffer.length != length) buffer = new byte[length];
            in.readFully(buffer);
            return buffer;
        } catch (IOException e) {
            throw new SourceFailed(Outcome.BROKEN, Failures.describe(e));
        }
    }

    private Failure noSource() {
        String cause = complaints.entrySet().stream()
                .map(complaint -> complaint.getKey() + ": " + complaint.getValue())
                .collect(Collectors.joining("\n"));
        return Failure.tryAgain(
                "could not fetch the job's files",
                cause.isEmpty() ? "there is no node to fetch them from" : cause,
                "check the network with `potluck doctor`, and run the job again");
    }

    private void hangUp(Source source) {
        Link link = links.remove(source);
        if (link != null) Quietly.close(link.end());
    }

    @Override
    public void close() {
        closed = true;
        sources.forEach(this::hangUp);
    }
}
