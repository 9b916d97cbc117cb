package potluck.node.reservation;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.core.NodeId;
import potluck.core.reservation.Effect;
import potluck.core.reservation.Event;
import potluck.core.reservation.Message;
import potluck.core.reservation.Peer;
import potluck.core.reservation.Reservations;
import potluck.core.reservation.ResourceVector;
import potluck.core.reservation.Timing;
import potluck.mesh.identity.PolicyStore;
import potluck.mesh.membership.Messenger;
import potluck.mesh.membership.NodeInfo;
import potluck.mesh.membership.Roster;
import potluck.platform.time.Scheduler;

/** The one thread that owns the reservation state. Everything else hands it events, and none of it blocks. */
public final class ReservationLoop {
    private static final Logger LOG = LoggerFactory.getLogger(ReservationLoop.class);
    private static final Messenger.Topic<Message> TOPIC = new Messenger.Topic<>("slots", Message.class);

    // Peers repeat what is dropped. Local events are bounded by the number of jobs.
    private static final int MAX_WAITING_MESSAGES = 10_000;

    // The wait uses a clock that stands still during suspend, so a deadline must not be trusted to it for long.
    private static final long MAX_SLEEP_MILLIS = 1000;

    private final Scheduler scheduler;
    private final Reservations machine;
    private final Roster roster;
    private final PolicyStore policy;
    private final Messenger messenger;
    private final KinSlots kin;
    private final BlockingQueue<Runnable> inbox = new LinkedBlockingQueue<>();
    private final List<Consumer<Effect>> performers = new CopyOnWriteArrayList<>();
    private volatile int freeSlots;
    private volatile long counter;

    public ReservationLoop(Scheduler scheduler, Roster roster, PolicyStore policy, Messenger messenger) {
        this.scheduler = scheduler;
        this.roster = roster;
        this.policy = policy;
        this.messenger = messenger;
        kin = new KinSlots(messenger);
        machine = new Reservations(peer(roster.self(), roster.self().id(), 0), Timing.DEFAULT);
        freeSlots = machine.freeSlots();
    }

    /** As the jobs of {@code submitter} see it. */
    public static Peer peer(NodeInfo node, NodeId submitter, long counter) {
        return new Peer(node.id(), node.incarnation(), lent(node, submitter), node.isReady(), counter);
    }

    private static ResourceVector lent(NodeInfo node, NodeId submitter) {
        return node.lentTo(submitter).atMost(ResourceVector.LARGEST_NODE);
    }

    public void start() {
        messenger.listen(TOPIC, (from, message) -> {
            if (inbox.size() >= MAX_WAITING_MESSAGES) return;
            Event.Received received = new Event.Received(from, message);
            if (message instanceof Message.Report) inbox.add(new Arrival(received));
            else post(received);
        });
        roster.watch(new Roster.Watcher() {
            @Override
            public void present(NodeInfo node, long theirCounter) {
                if (node.id().equals(roster.self().id())) configure();
                else post(new Event.PeerUp(peer(node, roster.self().id(), theirCounter)));
                if (node.isKinOf(roster.self())) execute(() -> kin.met(node.id(), machine.usedSlots()));
            }

            @Override
            public void absent(NodeId node) {
                post(new Event.PeerDown(node));
                execute(() -> {
                    if (kin.lost(node)) step(kin.total());
                });
            }
        });
        messenger.listen(KinSlots.TOPIC, (from, slots) -> {
            if (roster.find(from).filter(roster.self()::isKinOf).isPresent())
                execute(() -> {
                    kin.heard(from, slots);
                    step(kin.total());
                });
        });
        policy.onChange(changed -> configure());
        configure();
        scheduler.run(this::loop);
    }

    private void configure() {
        execute(() -> step(new Event.Configure(
                lent(roster.self(), roster.self().id()),
                roster.self().isReady(),
                policy.current().limits())));
    }

    /** {@code performer} sees every effect but {@code Send}, on the loop's thread, and must not block. */
    public void perform(Consumer<Effect> performer) {
        performers.add(performer);
    }

    public void post(Event event) {
        execute(() -> step(event));
    }

    /** Runs {@code task} on the loop, after any lease that has run out is dealt with. */
    public void execute(Runnable task) {
        inbox.add(task);
    }

    public int freeSlots() {
        return freeSlots;
    }

    public long counter() {
        return counter;
    }

    private void loop() {
        while (true) {
            try {
                long deadline = machine.nextDeadlineMillis();
                Runnable task = deadline == Long.MAX_VALUE
                        ? inbox.take()
                        : inbox.poll(Math.min(deadline - scheduler.millis(), MAX_SLEEP_MILLIS), TimeUnit.MILLISECONDS);
                if (!(task instanceof Arrival) && deadline <= scheduler.millis()) step(new Event.Tick());
                if (task != null) task.run();
            } catch (InterruptedException e) {
                return;
            } catch (RuntimeException | AssertionError e) {
                LOG.error("a reservation step failed", e);
            }
        }
    }

    private void step(Event event) {
        List<Effect> effects = machine.step(event, scheduler.millis());
        freeSlots = machine.freeSlots();
        counter = machine.counter();
        kin.tellIfChanged(machine::usedSlots);
        for (Effect effect : effects) {
            if (effect instanceof Effect.Send send) messenger.send(send.to(), TOPIC, send.message());
            else performers.forEach(performer -> performer.accept(effect));
        }
    }

    /** A worker's report in the inbox. It takes along those that are right behind it. */
    private final class Arrival implements Runnable {
        private final Event.Received received;

        Arrival(Event.Received received) {
            this.received = received;
        }

        @Override
        public void run() {
            List<Event.Received> all = new ArrayList<>(List.of(received));
            for (int left = inbox.size(); left > 0 && inbox.peek() instanceof Arrival next; left--) {
                inbox.remove();
                all.add(next.received);
            }
            step(new Event.ReceivedTogether(all));
        }
    }
}
