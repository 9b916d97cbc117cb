package potluck.node.jobnet;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.core.NodeId;
import potluck.core.reservation.Attempt;
import potluck.mesh.membership.Roster;
import potluck.mesh.network.PeerStream;
import potluck.mesh.network.PeerStreams;
import potluck.mesh.network.Purpose;
import potluck.node.process.JobNamespaces;
import potluck.node.process.Supervisors;
import potluck.platform.Causes;
import potluck.platform.Json;
import potluck.platform.lasting.LastingProcess;
import potluck.platform.time.Scheduler;

/** The overlay networks that this node is on. It hands each stream of packets to its job, and counts what it drops. */
public final class Overlays {
    private static final Duration HEADER_TIMEOUT = Duration.ofSeconds(60);

    /**
     * Since this agent started.
     *
     * @param bad packets that were malformed, too large, or had an address that is not their sender's or this node's
     * @param strays streams of packets for a job that is not here, or from a node that is not in it
     */
    public record Dropped(long bad, long strays) {
        public static final Dropped NONE = new Dropped(0, 0);
    }

    private final Scheduler scheduler;
    private final PeerStreams streams;
    private final Roster roster;
    private final Supervisors supervisors;
    private final Map<Attempt, OverlayEnd> open = new ConcurrentHashMap<>();
    private final AtomicLong bad = new AtomicLong();
    private final AtomicLong strays = new AtomicLong();

    public Overlays(Scheduler scheduler, PeerStreams streams, Roster roster, Supervisors supervisors) {
        this.scheduler = scheduler;
        this.streams = streams;
        this.roster = roster;
        this.supervisors = supervisors;
        streams.serve(Purpose.PACKETS, this::receive);
    }

    private void receive(PeerStream stream) throws IOException {
        stream.readTimeout(HEADER_TIMEOUT);
        OverlayEnd end = open.get(Json.read(stream.frames().read().payload(), Attempt.class));
        stream.readTimeout(Duration.ZERO);
        if (end != null && end.has(stream.peer().node())) end.receive(stream, bad::incrementAndGet);
        else strays.incrementAndGet();
    }

    /**
     * Puts this node on the network of {@code nodes}, until the result is closed. With no nodes, the job gets only
     * loopback. {@code onBroken} hears if one of them cannot be reached for longer than the job's patience. A patient job's network outlives this agent, and the next one joins the very same.
     */
    public OverlayEnd join(Attempt attempt, List<NodeId> nodes, long patienceMillis, Consumer<Failure> onBroken) {
        OverlayPlan plan = new OverlayPlan(nodes);
        NodeId self = roster.self().id();
        LastingProcess namespace;
        try {
            LastingProcess.Place place = patienceMillis > 0 ? placeOf(attempt, patienceMillis) : supervisors.newPlace();
            namespace = place.isTaken()
                    ? place.attach()
                    : JobNamespaces.network(
                            place,
                            nodes.contains(self) ? plan.nicOf(self).address() : null,
                            supervisors.userNamespace());
        } catch (IOException e) {
            throw Failure.cannot("cannot make the job's network", Causes.of(e), "run `potluck doctor`")
                    .exception();
        }
        PacketSender sender = new PacketSender(streams, roster, scheduler, attempt, patienceMillis, onBroken);
        OverlayEnd end = new OverlayEnd(plan, self, namespace, sender, () -> open.remove(attempt));
        open.put(attempt, end);
        if (nodes.size() > 1 && nodes.contains(self)) scheduler.run(end::send);
        return end;
    }

    /** Of the network that this node has joined for that attempt. */
    public Optional<String> locationOf(Attempt attempt) {
        return Optional.ofNullable(open.get(attempt)).map(OverlayEnd::location);
    }

    /** Apart from the attempt's other processes, since it stays when a worker is given its order again. */
    private LastingProcess.Place placeOf(Attempt attempt, long patienceMillis) throws IOException {
        return supervisors.keptPlace(networkOf(attempt), "network", patienceMillis);
    }

    private static Attempt networkOf(Attempt attempt) {
        return new Attempt(new JobId(attempt.job() + "-n"), attempt.number());
    }

    /** Ends the network that an earlier agent has left for that attempt, unless this one has joined it. */
    public void discard(Attempt attempt) {
        if (!open.containsKey(attempt)) supervisors.discard(networkOf(attempt));
    }

    public Dropped dropped() {
        return new Dropped(bad.get(), strays.get());
    }
}
