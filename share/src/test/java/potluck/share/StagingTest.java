package potluck.share;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import potluck.core.ExitStatus;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.share.content.Bundle;
import potluck.share.content.Disk;
import potluck.share.content.Item;
import potluck.share.content.Timeouts;
import potluck.share.pieces.SourceOrder;

class StagingTest extends ShareFixture {
    private TestNode ash;
    private TestNode birch;
    private byte[] data;

    @BeforeEach
    void start() throws IOException {
        ash = node("ash");
        birch = node("birch");
        data = writeRandom(cwd.resolve("data"), 8 * PIECE + 17, 1);
    }

    private void assertHasData(ReceivedJob job) throws IOException {
        assertThat(Arrays.mismatch(Files.readAllBytes(job.root("work").resolve("data")), data))
                .isEqualTo(-1);
    }

    private TestNode warmNode(String name, PublishedJob job) {
        TestNode node = node(name);
        node.receive(job, ash).close();
        return node;
    }

    @Test
    void bundlesArriveWithTheirModesAndProgressIsTold() throws IOException {
        Path program = write(temp.resolve("hello"), "#!/bin/sh\n");
        Disk.chmod(program, 0700);
        write(cwd.resolve("empty"), "");
        write(cwd.resolve("größe 1.txt"), "#!/bin/sh\n");
        writeRandom(cwd.resolve("exact"), PIECE, 2);
        Map<String, Bundle> bundles = Map.of(
                "program", ash.share.pack(List.of(new Item("bin/hello", program))),
                "runtime", ash.share.pack(List.of()),
                "work", ash.share.pack(List.of(new Item(".", cwd))));
        PublishedJob job = ash.share.publish(new JobId("j"), 1, bundles, TestNode.HOSTFILE, false);
        List<Long> left = new ArrayList<>();

        ReceivedJob got = birch.share.receive(
                job.ticket(), TestNode.ADDRESS, List.of(ash), (done, total) -> left.add(total - done));

        assertThat(got.isMounted()).isFalse();
        assertHasData(got);
        assertThat(filesIn(got.workDir())).containsExactly("data", "empty", "exact", "größe 1.txt");
        assertThat(got.workDir().resolve("exact")).hasSameBinaryContentAs(cwd.resolve("exact"));
        assertThat(mode(got.root("program").resolve("bin/hello"))).isEqualTo(0555);
        assertThat(mode(got.workDir().resolve("größe 1.txt"))).isEqualTo(0644);
        assertThat(got.root("runtime")).isEmptyDirectory();
        assertThat(got.tempDir()).isEmptyDirectory();
        assertThat(left).isSortedAccordingTo(Collections.reverseOrder()).endsWith(0L);
        got.close();
        assertThat(got.workDir()).doesNotExist();
        assertThat(got.tempDir()).doesNotExist();
    }

    @Test
    void warmJobSharesTheTreeAndNeedsNoSource() {
        Path first;
        try (ReceivedJob cold = birch.receive(ash.submit(cwd), ash)) {
            first = cold.root("work");
        }
        ReceivedJob warm = birch.receive(ash.submit(cwd));
        assertThat(warm.fetchedBytes()).isZero();
        assertThat(warm.root("work")).isEqualTo(first);
    }

    @Test
    void rebuiltBundleFetchesOnlyWhatChanged() throws IOException {
        birch.receive(ash.submit(cwd), ash).close();
        write(cwd.resolve("parameters"), "n=2");
        Disk.chmod(cwd.resolve("data"), 0755);

        ReceivedJob got = birch.receive(ash.submit(cwd), ash);
        assertThat(got.fetchedBytes()).isBetween(3L, 1000L);
        assertHasData(got);
        assertThat(got.workDir().resolve("data")).isExecutable();
    }

    @Test
    void identicalSystemFileIsTakenFromThisMachine() {
        Path installed = Path.of("/usr/bin/env");
        Bundle bundle = ash.share.pack(List.of(new Item("env", installed)));
        ReceivedJob got =
                birch.receive(ash.share.publish(new JobId("j"), 1, Map.of("runtime", bundle), "", false), ash);

        assertThat(got.root("runtime").resolve("env")).hasSameBinaryContentAs(installed);
        assertThat(got.fetchedBytes()).isLessThan(1000);
    }

    @Test
    void piecesPassDownAChainBeforeTheFirstWorkerHasThemAll() throws Exception {
        PublishedJob job = ash.submit(cwd);
        TestNode cedar = node("cedar");
        TestNode dogwood = node("dogwood");
        CountDownLatch passedOn = new CountDownLatch(1);
        cedar.uplink = tapped((sent, block) -> {
            if (sent > PIECE) passedOn.countDown();
        });
        ash.uplink = tapped((sent, block) -> {
            if (sent > 4 * PIECE) passedOn.await();
        });

        // The far end asks first, before its sources have heard of the job.
        Future<ReceivedJob> last = background.submit(() -> dogwood.receive(job, cedar, birch, ash));
        await().until(() -> cedar.connections.get() > 0);
        Future<ReceivedJob> middle = background.submit(() -> cedar.receive(job, birch, ash));
        assertHasData(birch.receive(job, ash));
        assertHasData(middle.get());
        assertHasData(last.get());
        assertThat(ash.connections).as("one worker's manifest and files").hasValue(2);
    }

    @Test
    void sourceThatWaitsKeepsTheConnectionAlive() throws Exception {
        PublishedJob job = ash.submit(cwd);
        CountDownLatch keptAlive = new CountDownLatch(1);
        ash.uplink = tapped((sent, block) -> keptAlive.await());
        birch.uplink = tapped((sent, block) -> {
            if (block.length == 1) keptAlive.countDown();
        });
        Future<ReceivedJob> first = background.submit(() -> birch.receive(job, ash));

        assertHasData(node("cedar").receive(job, birch));
        assertHasData(first.get());
    }

    @Test
    void sourceThatOnlyEverWaitsIsPassedOver() throws Exception {
        PublishedJob job = ash.submit(cwd);
        TestNode stuck = warmNode("stuck", job);
        stuck.uplink = tapped((sent, block) -> Thread.sleep(60_000));
        var unused = background.submit(() -> birch.receive(job, stuck));
        await().until(() -> stuck.connections.get() > 0);
        Timeouts usual = Timeouts.DEFAULT;
        Timeouts soon =
                new Timeouts(usual.mount(), usual.bulk(), usual.hungMount(), usual.lateStart(), Duration.ofSeconds(3));

        Future<ReceivedJob> got =
                background.submit(() -> node("cedar", ROOMY, null, soon).receive(job, birch, ash));
        assertHasData(got.get(usual.silentSource().toSeconds() - 1, TimeUnit.SECONDS));
    }

    @Test
    void sourcesFormAChainAndEndWithTheParentInATree() {
        List<Integer> row = IntStream.range(0, 10).boxed().toList();
        assertThat(Stream.of(0, 1, 2, 3, 4, 9).map(place -> SourceOrder.of(row, place, -1)))
                .containsExactly(
                        List.of(-1),
                        List.of(0, -1),
                        List.of(1, 0, -1),
                        List.of(2, 1, -1),
                        List.of(3, 2, 1, -1),
                        List.of(8, 7, 4, -1));
    }

    @Test
    void transferResumesWhereALostSourceStopped() throws IOException {
        PublishedJob job = ash.submit(cwd);
        TestNode dying = warmNode("dying", job);
        dying.uplink = tapped((sent, block) -> {
            if (sent > 3 * PIECE) throw new IOException("cable pulled");
        });

        ReceivedJob got = birch.receive(job, dying, ash);
        assertHasData(got);
        assertThat(got.fetchedBytes()).isLessThan(data.length + 1000L);
    }

    @Test
    void onlyLargeFilesAreWorthANewConnection() throws IOException {
        PublishedJob large = ash.submit(cwd);
        TestNode neighbour = warmNode("neighbour", large);
        neighbour.needsConnecting = true;
        assertHasData(birch.receive(large, neighbour, ash));
        assertThat(neighbour.connections).hasValue(1);

        write(cwd.resolve("small"), "edited");
        PublishedJob edited = ash.submit(cwd);
        neighbour.receive(edited, ash).close();
        assertThat(birch.receive(edited, neighbour, ash).root("work").resolve("small"))
                .hasContent("edited");
        assertThat(neighbour.connections).hasValue(1);

        ash.uplink = tapped((sent, block) -> {
            throw new IOException("cable pulled");
        });
        assertThat(node("cedar").receive(edited, neighbour, ash).root("work").resolve("small"))
                .hasContent("edited");
    }

    @Test
    void sourceThatLiesIsPassedOver() throws IOException {
        PublishedJob job = ash.submit(cwd);
        TestNode liar = warmNode("liar", job);
        liar.uplink = tapped((sent, block) -> {
            if (block.length >= PIECE) block[100]++;
        });

        assertThat(failureOf(() -> birch.receive(job, liar)).cause())
                .contains("liar: it sent a piece with the wrong hash");
        assertHasData(birch.receive(job, liar, ash));
    }

    @Test
    void sourcesThatStallOrNeverGetTheJobArePassedOver() throws IOException {
        PublishedJob job = ash.submit(cwd);
        TestNode stalled = warmNode("stalled", job);
        stalled.uplink = tapped((sent, block) -> Thread.sleep(60_000));
        TestNode bystander = node("bystander", ROOMY, null, TestNode.BRIEF);

        assertHasData(node("cedar", ROOMY, null, TestNode.BRIEF).receive(job, stalled, bystander, ash));
    }

    @Test
    void failureNamesEverySourceAndWhatWasWrongWithIt() {
        PublishedJob job = ash.submit(cwd);
        ash.uplink = tapped((sent, block) -> {
            throw new IOException("gone");
        });

        Failure failure = failureOf(() -> birch.receive(job, node("cedar", ROOMY, null, TestNode.BRIEF), ash));
        assertThat(failure.cause()).contains("cedar: it does not have them", "ash: the connection was closed");
        assertThat(failure.status()).isEqualTo(ExitStatus.TRY_AGAIN);
        assertThat(failureOf(() -> birch.receive(job)).cause()).contains("no node");
    }

    @Test
    void twoJobsThatWantOneFileFetchItOnce() throws Exception {
        PublishedJob one = ash.submit(cwd);
        PublishedJob two = ash.submit(cwd);
        ash.uplink = tapped((sent, block) -> Thread.sleep(5));

        Future<ReceivedJob> first = background.submit(() -> birch.receive(one, ash));
        ReceivedJob second = birch.receive(two, ash);
        assertHasData(second);
        assertHasData(first.get());
        assertThat(second.fetchedBytes() + first.get().fetchedBytes()).isLessThan(data.length + 1000L);
    }

    @Test
    void twoJobsWithOppositeChainsDoNotWaitForEachOther() throws Exception {
        PublishedJob one = ash.submit(cwd);
        PublishedJob two = ash.submit(cwd);
        TestNode cedar = node("cedar");
        List<Future<ReceivedJob>> all = new ArrayList<>();
        all.add(background.submit(() -> birch.receive(one, cedar, ash)));
        all.add(background.submit(() -> cedar.receive(two, birch, ash)));
        await().until(() -> birch.connections.get() > 0 && cedar.connections.get() > 0);
        all.add(background.submit(() -> cedar.receive(one, ash)));
        all.add(background.submit(() -> birch.receive(two, ash)));

        for (Future<ReceivedJob> job : all) assertHasData(job.get(10, TimeUnit.SECONDS));
    }

    @Test
    void interruptEndsAReceiveAndLetsTheNextJobFetch() throws Exception {
        PublishedJob job = ash.submit(cwd);
        CountDownLatch halfWay = new CountDownLatch(1);
        ash.uplink = tapped((sent, block) -> {
            if (sent < 3 * PIECE) return;
            halfWay.countDown();
            Thread.sleep(60_000);
        });
        CompletableFuture<Failure> outcome = new CompletableFuture<>();
        Future<?> receiving = background.submit(() -> outcome.complete(failureOf(() -> birch.receive(job, ash))));
        halfWay.await();

        receiving.cancel(true);
        assertThat(outcome.get(2, TimeUnit.SECONDS).status()).isEqualTo(ExitStatus.INTERRUPTED);
        ash.uplink = out -> out;
        assertHasData(birch.receive(job, ash));
    }

    @Test
    void thousandsOfSmallFilesTakeTwoConnections() throws IOException {
        for (int i = 0; i < 5000; i++) write(cwd.resolve("d" + i % 50 + "/f" + i), "file " + i);

        ReceivedJob got = birch.receive(ash.submit(cwd), ash);
        for (int i = 0; i < 5000; i++) {
            assertThat(Files.readString(got.workDir().resolve("d" + i % 50 + "/f" + i)))
                    .isEqualTo("file " + i);
        }
        assertThat(ash.connections).hasValue(2);
    }

    @Test
    void serverRefusesANameThatIsNotAHash() throws IOException {
        ByteArrayOutputStream request = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(request);
        out.writeByte(1);
        out.writeUTF("ticket");
        out.writeShort(1);
        out.writeUTF("../area");
        out.writeInt(0);
        out.writeInt(5);
        ByteArrayOutputStream answer = new ByteArrayOutputStream();

        assertThatThrownBy(() -> ash.share.serve(new ByteArrayInputStream(request.toByteArray()), answer))
                .hasMessageContaining("not a piece");
        assertThat(answer.size()).isZero();
    }
}
