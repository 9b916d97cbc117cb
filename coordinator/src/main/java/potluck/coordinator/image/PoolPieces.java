package potluck.coordinator.image;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.core.NodeId;
import potluck.mesh.membership.NodeInfo;
import potluck.mesh.membership.Roster;
import potluck.mesh.network.Nat;
import potluck.mesh.network.Routes;
import potluck.platform.time.Scheduler;
import potluck.protocol.files.PieceProtocol;
import potluck.protocol.spec.Image;
import potluck.share.Share;
import potluck.share.content.Content;
import potluck.share.image.ImageEntry;
import potluck.share.pieces.PieceCache;
import potluck.share.pieces.Source;

/**
 * Gets the pieces of one offered image, and keeps them in the cache. The members stand in a row by seniority. Each asks the one half way
 * to the head of the row, which fetches what it lacks, so the node that offers it sends each piece about once.
 */
final class PoolPieces {
    /** After an image's id, it asks for a piece only if that is cached. No question can then go round in a circle. */
    static final String ONLY_CACHED = "-cached";

    private static final Duration IDLE = Duration.ofSeconds(30);
    private static final Comparator<NodeInfo> IN_ROW = Comparator.comparingLong(NodeInfo::seniority)
            .thenComparing(node -> node.id().value());

    private record Peer(NodeId node, String ticket) {}

    private final Image image;
    private final NodeId origin;
    private final Scheduler scheduler;
    private final Roster roster;
    private final Routes routes;
    private final Share share;
    private final Function<NodeId, Source> sources;
    private final PieceCache cache;
    // It forgets these three when it has been idle.
    private final Map<Peer, PieceCache> open = new HashMap<>();
    private final Set<NodeId> broken = new HashSet<>();
    private @Nullable NodeId lastHelpful;
    private Scheduler.Timer idle = () -> {};

    PoolPieces(
            Image image,
            Scheduler scheduler,
            Roster roster,
            Routes routes,
            Share share,
            Function<NodeId, Source> sources) {
        this.image = image;
        origin = Objects.requireNonNull(image.offeredBy());
        this.scheduler = scheduler;
        this.roster = roster;
        this.routes = routes;
        this.share = share;
        this.sources = sources;
        cache = share.softwarePieces(image.id(), List.of());
    }

    private static byte @Nullable [] read(PieceCache from, String path, ImageEntry entry, int index)
            throws IOException {
        Content piece = entry.content().piece(index);
        int length = (int) piece.size();
        ByteBuffer bytes = from.read(
                new PieceCache.Wanted(
                        new PieceProtocol.Request("/" + path, index, length),
                        entry.content().size(),
                        piece),
                0,
                length);
        if (bytes == null) return null;
        byte[] copy = new byte[length];
        bytes.get(copy);
        return copy;
    }

    private byte @Nullable [] ifCached(String path, ImageEntry entry, int index) {
        try {
            return read(cache, path, entry, index);
        } catch (IOException e) {
            return null;
        }
    }

    byte[] cached(String path, ImageEntry entry, int index) {
        byte[] piece = ifCached(path, entry, index);
        if (piece == null) throw missing(path).exception();
        return piece;
    }

    byte[] fetched(String path, ImageEntry entry, int index) {
        byte[] piece = ifCached(path, entry, index);
        return piece != null ? piece : fetch(path, entry, index);
    }

    private synchronized byte[] fetch(String path, ImageEntry entry, int index) {
        idle.cancel();
        try {
            for (Peer peer : peers()) {
                // The node that offers it is the last hope, and may have come back.
                if (broken.contains(peer.node()) && !peer.node().equals(origin)) continue;
                broken.remove(peer.node());
                try {
                    byte[] piece = ask(peer, path, entry, index);
                    if (piece == null) continue;
                    lastHelpful = peer.node();
                    return piece;
                } catch (IOException e) {
                    broken.add(peer.node());
                }
            }
            Failure failure = missing(path);
            broken.clear();
            throw failure.exception();
        } finally {
            idle = scheduler.after(IDLE, this::hangUp);
        }
    }

    private byte @Nullable [] ask(Peer peer, String path, ImageEntry entry, int index) throws IOException {
        boolean wasOpen = open.containsKey(peer);
        PieceCache from = open.computeIfAbsent(
                peer, any -> share.softwarePieces(peer.ticket(), List.of(sources.apply(peer.node()))));
        try {
            return read(from, path, entry, index);
        } catch (IOException e) {
            if (!wasOpen) throw e;
            // The stream may have been to an agent that has restarted since.
            return read(from, path, entry, index);
        }
    }

    private List<Peer> peers() {
        List<NodeInfo> others = roster.others().stream()
                .filter(node -> !node.id().equals(origin))
                .sorted(IN_ROW)
                .toList();
        List<NodeInfo> before = others.stream()
                .filter(node -> IN_ROW.compare(node, roster.self()) < 0 && isNear(node))
                .toList();
        Stream<NodeId> fetching = roster.find(origin).isEmpty()
                ? Stream.of()
                : before.isEmpty()
                        ? Stream.of(origin)
                        : Stream.of(before.get((before.size() - 1) / 2).id(), origin);
        Stream<NodeId> rest =
                others.stream().map(NodeInfo::id).sorted(Comparator.comparing(node -> !node.equals(lastHelpful)));
        return Stream.concat(
                        fetching.map(node -> new Peer(node, image.id())),
                        rest.map(node -> new Peer(node, image.id() + ONLY_CACHED)))
                .toList();
    }

    /** A node that lends nothing, or that only a relay would reach, is not made to fetch for others. */
    private boolean isNear(NodeInfo node) {
        return node.isReady()
                && node.slots() > 0
                && routes.to(node.id()).map(route -> !route.isRelayed()).orElse(true)
                && node.nat().map(Nat::keepsPorts).orElse(true);
    }

    private synchronized void hangUp() {
        open.values().forEach(PieceCache::close);
        open.clear();
        broken.clear();
        lastHelpful = null;
    }

    private Failure missing(String path) {
        String problem = "cannot get /" + path + " of the offer " + image.name();
        return roster.find(origin).isPresent() && !broken.contains(origin)
                ? Failure.tryAgain(
                        problem,
                        "it is no longer as it was on " + roster.nameOf(origin) + ", which now renews its offer",
                        "try again in a minute; if that fails, the pool's owner must run `potluck offer` again")
                : Failure.tryAgain(
                        problem,
                        "the node that offers it is off, and no other has that in its cache",
                        "try again when `potluck nodes` lists the owner's node");
    }
}
