package potluck.node.jobnet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.Closeable;
import java.io.IOException;
import java.net.SocketException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.logging.Handler;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.core.NodeId;
import potluck.core.reservation.Attempt;
import potluck.mesh.TestNodeInfo;
import potluck.mesh.membership.Rosters;
import potluck.mesh.network.PeerStream;
import potluck.mesh.network.PeerStreams;
import potluck.mesh.network.Purpose;
import potluck.platform.time.Scheduler;

/** A patient job's packets for a peer that never answers. */
@Timeout(30)
class PacketSenderTest implements PeerStreams {
    private static final NodeId BIRCH = new NodeId("birch");
    private static final long PATIENCE_MILLIS = 120_000;

    private final AtomicLong skippedMillis = new AtomicLong();
    private final Scheduler scheduler =
            new Scheduler(() -> TimeUnit.NANOSECONDS.toMillis(System.nanoTime()) + skippedMillis.get());
    private final AtomicInteger tries = new AtomicInteger();
    private final CompletableFuture<Failure> broken = new CompletableFuture<>();
    private final PacketSender sender = new PacketSender(
            this,
            Rosters.of(TestNodeInfo.node("ash", 1)),
            scheduler,
            new Attempt(new JobId("0a1b2c3d"), 1),
            PATIENCE_MILLIS,
            broken::complete);

    @AfterEach
    void close() {
        sender.close();
        scheduler.close();
    }

    @Test
    void itGivesUpOnlyAfterTheJobsPatience() throws InterruptedException {
        sender.send(BIRCH, new byte[40], 40);
        await().until(() -> tries.get() > 0);

        skippedMillis.set(PATIENCE_MILLIS - 10_000);
        int before = tries.get();
        await().until(() -> tries.get() > before + 1);
        assertThat(broken).isNotDone();

        skippedMillis.set(PATIENCE_MILLIS + 10_000);
        assertThat(broken.thenApply(Failure::problem))
                .succeedsWithin(Duration.ofSeconds(5))
                .asString()
                .contains("cannot reach birch");
    }

    @Test
    void aGigabyteForItIsDroppedAndStopsTheSenderOnlyBriefly() throws InterruptedException {
        byte[] packet = new byte[OverlayPlan.MTU];
        long start = scheduler.millis();

        for (int i = 0; i < 16_000; i++) sender.send(BIRCH, packet, packet.length);

        assertThat(scheduler.millis() - start).isLessThan(8000);
        assertThat(broken).isNotDone();
    }

    @Override
    public PeerStream open(NodeId node, Purpose purpose) throws IOException {
        tries.incrementAndGet();
        throw new SocketException("it does not answer");
    }

    @Override
    public void serve(Purpose purpose, Handler handler) {
        throw new UnsupportedOperationException();
    }

    @Override
    public Closeable bePatient(long millis) {
        throw new UnsupportedOperationException();
    }
}
