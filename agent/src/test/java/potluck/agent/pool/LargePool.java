package potluck.agent.pool;

import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntPredicate;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.StreamHandler;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import potluck.mesh.TestNetwork;
import potluck.platform.time.Scheduler;
import potluck.protocol.local.Request;
import potluck.protocol.local.StartRequest;
import potluck.protocol.local.Status;
import potluck.protocol.local.Tenure;

/** Many real agents in this JVM, on a made-up network. {@code scripts/benchmark crowd} runs it, and its methods give seconds. */
final class LargePool implements AutoCloseable {
    private static final Pattern VIEW = Pattern.compile("view (.*) has (\\d+) members");
    private static final Duration PATIENCE = Duration.ofMinutes(3);
    private static final int JOINING_AT_ONCE = 2;
    // Held, or its level would be forgotten.
    private static final Logger VIEWS = Logger.getLogger("potluck.mesh.membership.Group");

    final List<PoolNode> members = new CopyOnWriteArrayList<>();
    private final Path temp;
    private final TestNetwork network = new TestNetwork();
    // Each view's id and size, with the number of agents that have taken it.
    private final Map<List<String>, Integer> views = new ConcurrentHashMap<>();
    private final Handler viewLog = new StreamHandler() {
        @Override
        public synchronized void publish(LogRecord entry) {
            Matcher view = VIEW.matcher(entry.getMessage());
            if (view.matches()) views.merge(List.of(view.group(1), view.group(2)), 1, Integer::sum);
        }
    };

    LargePool(Path temp) {
        this.temp = temp;
        VIEWS.setLevel(Level.INFO);
        VIEWS.addHandler(viewLog);
    }

    /** Takes the number of agents and a directory. */
    public static void main(String[] arguments) throws IOException, InterruptedException {
        Logger.getLogger("").getHandlers()[0].setLevel(Level.SEVERE);
        int size = Integer.parseInt(arguments[0]);
        LargePool pool = new LargePool(Path.of(arguments[1]));
        for (int next : new TreeSet<>(List.of(Math.min(20, size), size))) {
            long start = System.nanoTime();
            double seconds = pool.growTo(next);
            System.out.printf(
                    "%d agents are one view %.1f s after the last has started, and %.0f s after the first of this step.%n",
                    next, seconds, secondsSince(start));
            System.out.printf("  An idle member sends %.0f bytes a second.%n", pool.idleBytesPerSecond());
        }

        System.out.printf(
                "The coordinator loses its power: one view after %.1f s.%n", pool.powerOff(place -> place == 0));
        System.out.printf("Every tenth does: one view after %.1f s.%n", pool.powerOff(place -> place % 10 == 9));
        long start = System.nanoTime();
        pool.members.get(size / 2).run("-n " + size / 10, "true");
        System.out.printf("Then a job on a tenth of them takes %.1f s.%n", secondsSince(start));
        Runtime.getRuntime().halt(0);
    }

    private static double secondsSince(long nanos) {
        return (System.nanoTime() - nanos) / 1e9;
    }

    PoolNode add(String name) {
        try {
            PoolNode node = new PoolNode(temp, name, network.host());
            String invite = members.isEmpty() ? null : members.get(0).call(new Request.GetInvite(false), String.class);
            node.start(new StartRequest(
                    invite == null ? "physics" : null,
                    invite,
                    Map.of("slots", List.of("1"), "sandbox", List.of("false"), "tag", List.of("slurm")),
                    Tenure.UNLIMITED));
            members.add(node);
            return node;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    double growTo(int size) {
        if (members.isEmpty()) {
            add("pc-0");
            awaitOneView();
        }
        AtomicInteger next = new AtomicInteger(members.size());
        try (Scheduler joiners = Scheduler.ofThisMachine()) {
            joiners.map(Collections.nCopies(JOINING_AT_ONCE, 0), any -> {
                for (int number = next.getAndIncrement(); number < size; number = next.getAndIncrement())
                    add("pc-" + number);
                return true;
            });
        }
        return awaitOneView();
    }

    double powerOff(IntPredicate places) {
        List<PoolNode> victims = IntStream.range(0, members.size())
                .filter(places)
                .mapToObj(members::get)
                .toList();
        views.clear();
        victims.forEach(node -> node.host.unplug());
        members.removeAll(victims);
        long start = System.nanoTime();
        victims.forEach(PoolNode::crash);
        awaitOneView();
        return secondsSince(start);
    }

    /** Those that {@code places} picks are cut off from the rest, until each side is a pool. */
    void split(IntPredicate places) {
        List<PoolNode> apart = IntStream.range(0, members.size())
                .filter(places)
                .mapToObj(members::get)
                .toList();
        network.split(apart.stream().map(node -> node.host).toArray(TestNetwork.Host[]::new));
        await().atMost(PATIENCE)
                .until(() -> members.stream()
                        .allMatch(node -> sizeSeenBy(node)
                                == (apart.contains(node) ? apart.size() : members.size() - apart.size())));
    }

    double heal() {
        views.clear();
        network.heal();
        return awaitOneView();
    }

    /** Every member has taken one view, and knows of all the others. */
    double awaitOneView() {
        long start = System.nanoTime();
        int size = members.size();
        await().atMost(PATIENCE)
                .until(() -> views.entrySet().stream()
                        .anyMatch(view -> view.getKey().get(1).equals("" + size) && view.getValue() >= size));
        await().atMost(PATIENCE).until(() -> members.stream().allMatch(node -> sizeSeenBy(node) == size));
        return secondsSince(start);
    }

    private static int sizeSeenBy(PoolNode node) {
        return node.call(new Request.GetStatus(), Status.class).nodes();
    }

    /** The median, once the echoes of joining are over. */
    double idleBytesPerSecond() throws InterruptedException {
        Thread.sleep(8000);
        long[] before =
                members.stream().mapToLong(node -> node.host.bytesSent()).toArray();
        Thread.sleep(10_000);
        return IntStream.range(0, before.length)
                        .mapToLong(i -> members.get(i).host.bytesSent() - before[i])
                        .sorted()
                        .toArray()[before.length / 2]
                / 10.0;
    }

    @Override
    public void close() {
        VIEWS.removeHandler(viewLog);
        members.forEach(PoolNode::crash);
    }
}
