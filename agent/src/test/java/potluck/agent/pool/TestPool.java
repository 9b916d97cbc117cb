package potluck.agent.pool;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import potluck.mesh.TestNetwork;
import potluck.protocol.local.Request;
import potluck.protocol.local.StartRequest;
import potluck.protocol.local.Tenure;

/**
 * A pool of real agents in this JVM, each on a made-up machine. Jobs run for real, under the native supervisor but with
 * no sandbox, so the nodes have the tag of recruits, which work in copies unasked. A bug that an agent survives fails the test when the pool is closed.
 */
final class TestPool implements AutoCloseable {
    private final Path temp;
    private final TestNetwork network = new TestNetwork();
    private final List<PoolNode> nodes = new ArrayList<>();
    private final List<String> bugs = new CopyOnWriteArrayList<>();
    private final java.util.logging.Handler log = new java.util.logging.StreamHandler() {
        @Override
        public synchronized void publish(java.util.logging.LogRecord entry) {
            if (entry.getLevel().equals(java.util.logging.Level.SEVERE))
                bugs.add(new java.util.logging.SimpleFormatter().format(entry));
        }
    };

    TestPool(Path temp) {
        this.temp = temp;
        java.util.logging.Logger.getLogger("").addHandler(log);
    }

    /** The first node creates the pool. Returns once all the nodes see each other. */
    PoolNode add(String name, int slots, String... tags) throws IOException {
        PoolNode node = addWithoutWaiting(name, slots, tags);
        eventually(() -> nodes.forEach(each -> assertThat(each.nodes()).hasSameSizeAs(nodes)));
        return node;
    }

    PoolNode addWithoutWaiting(String name, int slots, String... tags) throws IOException {
        PoolNode node = new PoolNode(temp, name, network.host());
        Map<String, List<String>> options =
                new HashMap<>(Map.of("slots", List.of("" + slots), "sandbox", List.of("false")));
        options.put("tag", Stream.concat(Stream.of(tags), Stream.of("slurm")).toList());
        String invite = nodes.isEmpty() ? null : nodes.get(0).call(new Request.GetInvite(false), String.class);
        nodes.add(node);
        node.start(new StartRequest(invite == null ? "physics" : null, invite, options, Tenure.UNLIMITED));
        return node;
    }

    static void eventually(org.awaitility.core.ThrowingRunnable assertion) {
        org.awaitility.Awaitility.await()
                .pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(50))
                .atMost(Duration.ofSeconds(60))
                .untilAsserted(assertion);
    }

    @Override
    public void close() {
        nodes.forEach(PoolNode::stop);
        java.util.logging.Logger.getLogger("").removeHandler(log);
        assertThat(bugs).as("errors in the agents' logs").isEmpty();
    }
}
