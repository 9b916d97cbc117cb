package potluck.share;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import potluck.core.JobId;
import potluck.share.content.Bundle;
import potluck.share.content.Item;
import potluck.share.content.Moment;
import potluck.share.content.SizeLimits;
import potluck.share.pieces.Source;
import potluck.share.results.ResultMerger;

/** The long cases, which print what they measure. The test JVM has the agent's 64 MB heap. */
@EnabledIfSystemProperty(named = "potluck.full", matches = "true")
@Timeout(900)
class LargeJobTest extends ShareFixture {
    private static final long LINK_NANOS_PER_BYTE = 80;

    private static double secondsSince(long startNanos) {
        return (System.nanoTime() - startNanos) / 1e9;
    }

    @Test
    void twoGigabytesGoThereAndBack() throws Exception {
        Path big = cwd.resolve("big");
        try (RandomAccessFile file = new RandomAccessFile(big.toFile(), "rw")) {
            for (long at = 0; at < 2_200_000_000L; at += 99_999) {
                file.seek(at);
                file.writeLong(at);
            }
        }
        TestNode ash = node("ash");
        PublishedJob job = ash.submit(cwd);
        ReceivedJob got = node("birch").receive(job, ash);
        Files.move(got.workDir().resolve("big"), got.workDir().resolve("copy"));
        Path wire = temp.resolve("wire");
        try (OutputStream out = Files.newOutputStream(wire)) {
            got.sendResults(out);
        }
        ResultMerger merger = job.results(cwd, replaced, Moment.now());
        try (InputStream in = Files.newInputStream(wire)) {
            merger.accept("birch", "/kept", in);
        }

        assertThat(merger.finish())
                .containsExactly("big was deleted or renamed on birch. That was a copy, so yours stays");
        assertThat(Files.mismatch(big, cwd.resolve("copy"))).isEqualTo(-1);
    }

    @Test
    void jobAtTheFileLimitFitsTheHeap() throws IOException {
        int count = SizeLimits.MAX_FILES - 100;
        for (int i = 0; i < count; i++) write(cwd.resolve("set" + i % 100 + "/sample-" + i + ".dat"), "" + i);
        TestNode ash = node("ash");

        long start = System.nanoTime();
        PublishedJob job = ash.submit(cwd);
        double packing = secondsSince(start);
        start = System.nanoTime();
        ReceivedJob got = node("birch").receive(job, ash);
        System.out.printf("%d small files: submitter %.1f s, worker %.1f s%n", count, packing, secondsSince(start));
        assertThat(got.workDir().resolve("set99/sample-" + (count - 1) + ".dat"))
                .hasContent("" + (count - 1));
    }

    @Test
    void aMillionResultsComeBackAndOneMoreIsAShortfall() throws IOException {
        TestNode ash = node("ash");
        PublishedJob job = ash.submit(cwd);
        ReceivedJob got = node("birch").receive(job, ash);
        for (int set = 0; set < 1000; set++) {
            Path directory = Files.createDirectory(got.workDir().resolve("set" + set));
            for (int i = 0; i < SizeLimits.MAX_RESULTS / 1000; i++) Files.createFile(directory.resolve("out-" + i));
        }
        write(got.workDir().resolve("too-many"), "x");
        long start = System.nanoTime();
        Path wire = temp.resolve("wire");
        try (OutputStream out = Files.newOutputStream(wire)) {
            got.sendResults(out);
        }
        ResultMerger merger = job.results(cwd, replaced, Moment.now());
        try (InputStream in = new BufferedInputStream(Files.newInputStream(wire))) {
            assertThat(merger.accept("birch", "/kept", in)).isFalse();
        }

        assertThat(merger.finish()).isEmpty();
        System.out.printf("a million results: %.1f s%n", secondsSince(start));
        assertThat(merger.shortfall().orElseThrow().cause()).contains("at most 1000000 files");
        try (Stream<Path> all = Files.walk(cwd)) {
            assertThat(all.filter(Files::isRegularFile).count()).isEqualTo(SizeLimits.MAX_RESULTS);
        }
    }

    @Test
    void chainOfEightTakesAboutAsLongAsOneCopy() throws Exception {
        for (int i = 0; i < 10; i++) writeRandom(cwd.resolve("lib" + i), 5_000_000, i);
        TestNode ash = limited(node("ash"));
        PublishedJob job = ash.submit(cwd);
        long start = System.nanoTime();
        node("alone").receive(job, ash).close();
        double one = secondsSince(start);

        List<Source> chain = new ArrayList<>(List.of(ash));
        List<Future<ReceivedJob>> workers = new ArrayList<>();
        start = System.nanoTime();
        for (int i = 0; i < 8; i++) {
            TestNode worker = limited(node("worker" + i));
            Source[] sources = chain.toArray(Source[]::new);
            workers.add(background.submit(() -> worker.receive(job, sources)));
            chain.add(0, worker);
        }
        for (Future<ReceivedJob> worker : workers)
            assertThat(worker.get().fetchedBytes()).isGreaterThan(50_000_000);
        System.out.printf("50 MB at 100 Mbit/s: one worker %.2f s, eight %.2f s%n", one, secondsSince(start));
        assertThat(ash.connections).hasValue(4);
    }

    private static TestNode limited(TestNode node) {
        node.uplink = tapped((sent, block) -> TimeUnit.NANOSECONDS.sleep(block.length * LINK_NANOS_PER_BYTE));
        return node;
    }

    @Test
    void warmJobNeedsNoSource() throws IOException {
        for (int i = 0; i < 300; i++) writeRandom(cwd.resolve("lib" + i % 10 + "/f" + i), 200_000, i);
        settle(cwd.resolve("lib9/f299"));
        TestNode ash = node("ash");
        TestNode birch = node("birch");
        double[][] millis = new double[2][41];
        for (int run = 0; run < 41; run++) {
            long start = System.nanoTime();
            try (Bundle runtime = ash.share.pack(List.of(new Item(".", cwd)));
                    PublishedJob job = ash.share.publish(new JobId("j"), run, Map.of("runtime", runtime), "", false)) {
                millis[0][run] = 1000 * secondsSince(start);
                start = System.nanoTime();
                birch.receive(job, ash).close();
                millis[1][run] = 1000 * secondsSince(start);
            }
        }
        System.out.printf("300 files, 60 MB: cold submitter %.0f ms, worker %.0f ms%n", millis[0][0], millis[1][0]);
        for (double[] side : millis) Arrays.sort(side);
        System.out.printf("300 files, 60 MB: warm submitter %.1f ms, worker %.1f ms%n", millis[0][20], millis[1][20]);
        assertThat(ash.connections).hasValue(2);
    }
}
