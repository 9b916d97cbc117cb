package potluck.agent.pool;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import potluck.core.reservation.Timing;
import potluck.platform.Json;
import potluck.protocol.local.NodeSummary;
import potluck.protocol.local.Request;
import potluck.protocol.local.Status;

/** A pool that is too large for everyone to talk to everyone. */
@Timeout(400)
class LargePoolTest {
    private static final int SIZE = 24;

    private record ShownJob(String id, String state) {}

    private record View(List<NodeSummary> nodes, List<ShownJob> jobs) {}

    @TempDir
    Path temp;

    private static String stateOf(PoolNode observer, String name) {
        return observer.command("nodes", List.of()).exits(0).lines().stream()
                .filter(line -> line.startsWith(name + " "))
                .findFirst()
                .orElse("");
    }

    @Test
    void newsAndQuestionsMakeNoCircuitsAndOutliveTheCoordinator() throws IOException {
        try (LargePool pool = new LargePool(temp)) {
            pool.growTo(SIZE);
            PoolNode late = pool.add("late");
            PoolNode changing = pool.members.get(15);
            String name = changing.call(new Request.GetStatus(), Status.class).name();
            assertThat(late.command("nodes", List.of()).exits(0).lines())
                    .hasSize(SIZE + 2)
                    .noneMatch(line -> line.contains("not answering"));
            pool.awaitOneView();
            String job = changing.detach("-n 99", "true");
            changing.call(new Request.Pause(false), Integer.class);
            TestPool.eventually(() -> assertThat(stateOf(late, name)).contains("paused"));
            assertThat(late.command("why", List.of(job)).exits(0).lines().get(0))
                    .contains("is waiting");
            assertThat(late.host.connections()).isLessThan(SIZE / 3);

            changing.crash();
            changing.restart();
            changing.call(new Request.Resume(), Status.class);
            TestPool.eventually(() -> assertThat(stateOf(late, name)).contains("ready"));

            pool.members.get(0).host.unplug();
            changing.call(new Request.Pause(false), Integer.class);
            assertThat(pool.powerOff(place -> place < 2)).isLessThan(30);
            assertThat(late.host.connections()).isLessThan(SIZE / 2);
            TestPool.eventually(() -> assertThat(stateOf(late, name)).contains("paused"));
            assertThat(late.run("--each-node", "echo $POTLUCK_NODE"))
                    .hasSize(SIZE - 2)
                    .doesNotHaveDuplicates();
        }
    }

    @Test
    void aVeryLargePoolIsWatchedAndGivenSmallFilesWithNoCircuitsBetweenItsMembers() throws IOException {
        int size = Timing.LARGE_POOL + 4;
        try (LargePool pool = new LargePool(temp)) {
            pool.growTo(size);
            PoolNode submitter = pool.members.get(size - 2);
            PoolNode watcher = pool.members.get(size - 1);
            String waiting = submitter.detach("-n 99", "true");
            URI page = URI.create(watcher.call(new Request.OpenDashboard(0), String.class) + "pool.json");
            int connections = watcher.host.connections();
            TestPool.eventually(() -> {
                try (InputStream in =
                        page.toURL().openConnection(Proxy.NO_PROXY).getInputStream()) {
                    View view = Json.read(in.readAllBytes(), View.class);
                    assertThat(view.nodes()).hasSize(size).allMatch(NodeSummary::answering);
                    assertThat(view.jobs()).containsExactly(new ShownJob(waiting, "waiting"));
                }
            });
            submitter.cancel(waiting);

            Files.writeString(submitter.directory.resolve("note"), "read me\n");
            assertThat(submitter.run("--each-node --input note", "cat note"))
                    .hasSize(size)
                    .containsOnly("read me");
            // The one more is the submitter's.
            assertThat(watcher.host.connections()).isLessThanOrEqualTo(connections + 1);
        }
    }

    @Tag("full")
    @Test
    void aNodeThatWasDroppedWithoutNoticingComesBack() {
        try (LargePool pool = new LargePool(temp)) {
            pool.growTo(SIZE);
            PoolNode away = pool.members.get(SIZE - 1);
            away.host.unplug();
            TestPool.eventually(() -> assertThat(pool.members
                            .get(0)
                            .call(new Request.GetStatus(), Status.class)
                            .nodes())
                    .isEqualTo(SIZE - 1));
            away.host.plug();
            assertThat(pool.heal()).isLessThan(30);
        }
    }

    @Tag("full")
    @Test
    void itsHalvesFindEachOtherAfterASplit() {
        try (LargePool pool = new LargePool(temp)) {
            pool.growTo(SIZE);
            pool.split(place -> place >= SIZE / 2);
            PoolNode changing = pool.members.get(SIZE - 1);
            changing.call(new Request.Pause(false), Integer.class);
            assertThat(pool.heal()).isLessThan(30);
            TestPool.eventually(() -> assertThat(stateOf(
                            pool.members.get(5),
                            changing.call(new Request.GetStatus(), Status.class).name()))
                    .contains("paused"));
        }
    }
}
