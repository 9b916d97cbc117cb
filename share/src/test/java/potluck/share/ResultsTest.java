package potluck.share;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import potluck.core.JobId;
import potluck.share.content.Bundle;
import potluck.share.content.Disk;
import potluck.share.content.Item;
import potluck.share.content.Moment;
import potluck.share.content.SizeLimits;
import potluck.share.content.Stamp;
import potluck.share.results.ResultMerger;
import potluck.share.results.ResultStream;

class ResultsTest extends ShareFixture {
    private PublishedJob job;
    private ReceivedJob birch;
    private ReceivedJob cedar;
    private ResultMerger merger;

    /** Only "in" travels; "old" is in the user's directory from before the job. */
    private Moment submitted;

    @BeforeEach
    void run() throws IOException {
        write(cwd.resolve("in"), "input");
        Path old = write(cwd.resolve("old"), "yesterday's");
        Disk.chmod(old, 0700);
        settle(old);
        TestNode ash = node("ash");
        submitted = Moment.now();
        Bundle work = ash.share.pack(List.of(new Item("in", cwd.resolve("in")), Item.directory("made")));
        job = ash.share.publish(new JobId("j1"), 1, Map.of("work", work), "", false);
        birch = node("birch").receive(job, ash);
        cedar = node("cedar").receive(job, ash);
    }

    private static Path writes(ReceivedJob node, String path, String text) throws IOException {
        return write(node.workDir().resolve(path), text);
    }

    private List<String> merge() throws IOException {
        merger = job.results(cwd, replaced, submitted);
        merger.accept("birch", "/kept", streamOf(birch));
        merger.accept("cedar", "/kept", streamOf(cedar));
        return merger.finish();
    }

    private Path aside(String path) {
        return cwd.resolve("potluck-j1").resolve(path);
    }

    @Test
    void jobThatWritesNothingLeavesNoTrace() throws IOException {
        writes(birch, "in", "input");
        write(birch.tempDir().resolve("junk"), "x");

        assertThat(merge()).isEmpty();
        assertThat(Disk.list(cwd)).containsExactly(cwd.resolve("in"), cwd.resolve("old"));
        assertThat(replaced).doesNotExist();
    }

    @Test
    void inputThatNodesDeletedStaysAndTheUserIsToldOnce() throws IOException {
        for (ReceivedJob node : List.of(birch, cedar))
            Files.delete(node.workDir().resolve("in"));

        assertThat(merge()).singleElement().asString().contains("in was deleted or renamed on birch", "yours stays");
        assertThat(Disk.list(cwd)).containsExactly(cwd.resolve("in"), cwd.resolve("old"));
        assertThat(replaced).doesNotExist();
    }

    @Test
    void inputDeletedEverywhereIsNoSurprise() throws IOException {
        Files.delete(birch.workDir().resolve("in"));
        Files.delete(cwd.resolve("in"));

        assertThat(merge()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void sameTextAppendedInTwoCopiesFailsTheJob(boolean oneIsLocal) throws IOException {
        writes(birch, "in", "input done");
        write((oneIsLocal ? cwd : cedar.workDir()).resolve("in"), "input done");

        merge();
        assertThat(merger.shortfall().orElseThrow().cause()).contains("in was written on several nodes");

        assertThat(cwd.resolve("in")).hasContent("input done");
    }

    @Test
    void newFilesAndDirectoriesAppearAndNothingIsExecutable() throws IOException {
        Disk.chmod(writes(birch, "out/deep/a", "a"), 04755);
        Disk.chmod(writes(cedar, "out/b", "b"), 0);
        Files.createDirectory(cedar.workDir().resolve("empty"));
        byte[] large = writeRandom(birch.workDir().resolve("large"), 3 * PIECE + 1, 1);

        assertThat(merge()).singleElement().asString().contains("out/deep/a was executable on birch", "chmod +x");
        assertThat(filesIn(cwd)).containsExactly("in", "large", "old", "out/b", "out/deep/a");
        assertThat(cwd.resolve("out/b")).hasContent("b");
        assertThat(cwd.resolve("large")).hasBinaryContent(large);
        assertThat(cwd.resolve("empty")).isEmptyDirectory();
        assertThat(Stamp.of(cwd.resolve("out/deep/a")).mode() & 07111).isZero();
    }

    @Test
    void olderFilesAreReplacedAndKeptInTheRecord() throws IOException {
        writes(birch, "in", "INPUT");
        writes(cedar, "old", "today's");

        assertThat(merge())
                .singleElement()
                .asString()
                .contains("old was replaced", "cedar", replaced.resolve("old").toString(), "--input old");
        assertThat(cwd.resolve("in")).hasContent("INPUT");
        assertThat(cwd.resolve("old")).hasContent("today's");
        assertThat(mode(cwd.resolve("old"))).isEqualTo(0600);
        assertThat(filesIn(replaced)).containsExactly("in", "old");
        assertThat(replaced.resolve("in")).hasContent("input");
        assertThat(replaced.resolve("old")).hasContent("yesterday's");
    }

    @ParameterizedTest
    @ValueSource(strings = {"in", "old", "new"})
    void fileChangedHereIsNeverReplaced(String name) throws IOException {
        Files.setLastModifiedTime(write(cwd.resolve(name), "local"), FileTime.fromMillis(0));
        writes(birch, name, "remote");

        assertThat(merge()).singleElement().asString().contains("potluck-j1/birch/" + name, "changed here");
        assertThat(cwd.resolve(name)).hasContent("local");
        assertThat(aside("birch/" + name)).hasContent("remote");
    }

    @Test
    void inputDeletedHereStaysDeleted() throws IOException {
        Files.delete(cwd.resolve("in"));
        writes(birch, "in", "remote");

        assertThat(merge()).hasSize(1);
        assertThat(cwd.resolve("in")).doesNotExist();
        assertThat(aside("birch/in")).hasContent("remote");
    }

    @Test
    void sameBytesFromEverywhereAreNoConflict() throws IOException {
        for (ReceivedJob node : List.of(birch, cedar)) {
            writes(node, "all", "same");
            writes(node, "remote", "same");
        }
        write(cwd.resolve("all"), "same");

        assertThat(merge()).isEmpty();
        assertThat(filesIn(cwd)).containsExactly("all", "in", "old", "remote");
        assertThat(replaced).doesNotExist();
    }

    @Test
    void fileThatTwoNodesWroteDifferentlyIsSetAsideForBoth() throws IOException {
        writes(birch, "old", "birch's");
        writes(cedar, "old", "cedar's");

        assertThat(merge()).hasSize(2).allMatch(line -> line.contains("differently"));
        assertThat(cwd.resolve("old")).hasContent("yesterday's");
        assertThat(aside("birch/old")).hasContent("birch's");
        assertThat(aside("cedar/old")).hasContent("cedar's");
    }

    @Test
    void fileOnOneNodeAndDirectoryOnAnotherBothSurvive() throws IOException {
        writes(birch, "x", "file");
        writes(cedar, "x/y", "inside");

        assertThat(merge()).hasSize(1);
        assertThat(cwd.resolve("x")).hasContent("file");
        assertThat(aside("cedar/x/y")).hasContent("inside");
    }

    @Test
    void linksAndHiddenPathsAreSetAside() throws IOException {
        Path secret = write(temp.resolve("volunteer/secret"), "private");
        Files.createSymbolicLink(birch.workDir().resolve("link"), secret.getParent());
        writes(birch, ".bashrc", "x");
        writes(birch, "src/.git/config", "y");
        writes(birch, "potluck-j1/cedar/forged", "z");

        assertThat(merge()).hasSize(4);
        assertThat(filesIn(aside("birch")))
                .containsExactly(".bashrc", "link", "potluck-j1/cedar/forged", "src/.git/config");
        assertThat(Files.readSymbolicLink(aside("birch/link"))).isEqualTo(secret.getParent());
        assertThat(Disk.list(cwd)).hasSize(3);
    }

    @Test
    void linksInTheUsersDirectoryAreNotFollowed() throws IOException {
        Path outside = write(temp.resolve("outside/file"), "untouched");
        Files.createSymbolicLink(cwd.resolve("dir"), outside.getParent());
        Files.createSymbolicLink(cwd.resolve("file"), outside);
        writes(birch, "dir/new", "1");
        writes(birch, "file", "2");

        assertThat(merge()).hasSize(2);
        assertThat(filesIn(outside.getParent())).containsExactly("file");
        assertThat(outside).hasContent("untouched");
        assertThat(filesIn(aside("birch"))).containsExactly("dir/new", "file");
    }

    @Test
    void whatCannotEvenBeSetAsideStaysWhereItArrived() throws IOException {
        Path outside = Files.createDirectory(temp.resolve("outside"));
        Files.createSymbolicLink(cwd.resolve("potluck-j1"), outside);
        writes(birch, ".hidden", "kept");

        Path kept = cwd.resolve("potluck-j1.incoming-1/birch/.hidden");
        merge();
        assertThat(merger.shortfall().orElseThrow().remedy()).contains(cwd + "/potluck-j1.incoming-1");
        assertThat(kept).hasContent("kept");
        assertThat(outside).isEmptyDirectory();
    }

    @Test
    void secondAttemptDoesNotOverwriteWhatTheFirstSetAside() throws IOException {
        writes(birch, ".log", "first");
        merge();
        writes(birch, ".log", "second");
        merge();

        assertThat(aside("birch/.log")).hasContent("first");
        assertThat(aside("birch/.log.2")).hasContent("second");
    }

    @Test
    void manyFilesWithOneFateMakeFewLines() throws IOException {
        for (int i = 0; i < 30; i++) writes(birch, ".cache/\u001b" + i, "x");

        assertThat(merge())
                .hasSize(6)
                .endsWith("and 25 more set aside in potluck-j1")
                .noneMatch(line -> line.contains("\u001b"));
        assertThat(filesIn(aside("birch"))).hasSize(30);
    }

    @Test
    void moreFilesThanAJobMaySendAndDeepPathsComeBack() throws IOException {
        for (int i = 0; i <= SizeLimits.MAX_FILES + 1; i++)
            Files.createFile(birch.workDir().resolve("out-" + i));
        String deep = "d/".repeat(399) + "file";
        writes(cedar, deep, "deep");

        assertThat(merge()).isEmpty();
        assertThat(merger.shortfall()).isEmpty();
        assertThat(cwd.toFile().list((directory, name) -> name.startsWith("out-")))
                .hasSize(SizeLimits.MAX_FILES + 2);
        assertThat(cwd.resolve(deep)).hasContent("deep");
    }

    @Test
    void resultsNeedNoRoomInTheRecord() throws IOException {
        write(replaced.getParent(), "nothing can be written beneath a file");
        writes(birch, "new", "42");
        writes(birch, "old", "today's");

        merge();
        assertThat(merger.shortfall().orElseThrow().cause()).startsWith("old is not in its place");
        assertThat(cwd.resolve("new")).hasContent("42");
        assertThat(cwd.resolve("old")).hasContent("yesterday's");
        assertThat(aside("birch/old")).hasContent("today's");
    }

    @Test
    void resultsWaitUnderTheirOwnNamesAndAreNoInputOfAnotherJob() throws IOException {
        writes(birch, "out/a", "a");
        job.results(cwd, replaced, submitted).accept("birch", "/kept", streamOf(birch));

        assertThat(cwd.resolve("potluck-j1.incoming-1/birch/out/a")).hasContent("a");
        try (Bundle other = node("dogwood").share.pack(List.of(new Item(".", cwd)))) {
            assertThat(other.paths()).containsExactly("in", "old");
        }
    }

    @Test
    void directoryRenamedAfterTheResultsArrivedIsAShortfall() throws IOException {
        writes(birch, "a", "a");
        merger = job.results(cwd, replaced, submitted);
        merger.accept("birch", "/kept", streamOf(birch));
        Path renamed = Files.move(cwd, temp.resolve("renamed"));

        merger.finish();
        assertThat(merger.shortfall().orElseThrow().remedy()).contains("if you moved");
        assertThat(renamed.resolve("potluck-j1.incoming-1/birch/a")).hasContent("a");
    }

    @Test
    void workerKeepsUnacknowledgedResultsForThirtyDays() throws IOException {
        for (ReceivedJob node : List.of(birch, cedar)) writes(node, "a", "a");
        merge();
        cedar.resultsAreStored();
        cedar.close();
        birch.close();
        assertThat(cedar.keptAt()).doesNotExist();

        node("birch");
        assertThat(birch.keptAt().resolve("a")).hasContent("a");
        Files.setLastModifiedTime(birch.keptAt(), FileTime.from(Instant.now().minus(Duration.ofDays(29))));
        node("birch");
        assertThat(birch.keptAt()).exists();
        Files.setLastModifiedTime(birch.keptAt(), FileTime.from(Instant.now().minus(Duration.ofDays(31))));
        node("birch");
        assertThat(birch.keptAt()).doesNotExist();
    }

    @Test
    void pipeIsReportedAndNotRead() throws Exception {
        mkfifo(birch.workDir().resolve("pipe"));
        assertThat(merge()).containsExactly("pipe from birch did not come back: it is a named pipe");
        assertThat(merger.shortfall()).isEmpty();
    }

    @Test
    void acceptReadsNoFurtherThanTheResults() throws IOException {
        writes(birch, "out", "x");
        InputStream in = new SequenceInputStream(streamOf(birch), new ByteArrayInputStream(new byte[] {42}));

        job.results(cwd, replaced, submitted).accept("birch", "/kept", in);
        assertThat(in.readAllBytes()).containsExactly(42);
    }

    @Test
    void cutStreamKeepsTheFilesThatArrivedWhole() throws IOException {
        writes(birch, "a", "whole");
        writeRandom(birch.workDir().resolve("b"), 5000, 1);
        merger = job.results(cwd, replaced, submitted);

        failureOf(() -> merger.accept("birch", "/kept", new ByteArrayInputStream(resultsOf(birch), 0, 3000)));
        assertThat(merger.finish()).singleElement().asString().contains("not all of the files that birch wrote");
        assertThat(filesIn(cwd)).containsExactly("a", "in", "old");
        assertThat(replaced).doesNotExist();
    }

    @ParameterizedTest
    @ValueSource(strings = {"../escaped", "a/../../escaped", "/escaped", "", "a//b", "a\0"})
    void pathFromAPeerNeverLeadsOutside(String path) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        ResultStream forged = new ResultStream(bytes);
        forged.file(path, 0, InputStream.nullInputStream());
        forged.end();
        merger = job.results(cwd, replaced, submitted);

        assertThat(failureOf(() -> merger.accept("birch", "/kept", new ByteArrayInputStream(bytes.toByteArray())))
                        .cause())
                .contains("not a path inside");
        merger.finish();
        assertThat(filesIn(cwd)).containsExactly("in", "old");
        assertThat(temp.resolve("escaped")).doesNotExist();
    }

    @Test
    void neitherAPeersLinkNorItsNameLeadsOutside() throws IOException {
        Path outside = Files.createDirectory(temp.resolve("outside"));
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        ResultStream forged = new ResultStream(bytes);
        forged.link(".a", outside.toString());
        forged.file(".a/through", 0, InputStream.nullInputStream());
        forged.end();
        merger = job.results(cwd, replaced, submitted);
        merger.accept("../../outside", "/kept", new ByteArrayInputStream(bytes.toByteArray()));

        assertThat(merger.finish()).hasSize(1);
        assertThat(merger.shortfall().orElseThrow().cause()).contains(".a/through");
        assertThat(outside).isEmptyDirectory();
    }

    @Test
    void resultsOfANewerVersionSayWhichSideToUpgrade() {
        merger = job.results(cwd, replaced, submitted);
        assertThat(failureOf(() -> merger.accept("birch", "/kept", new ByteArrayInputStream(new byte[] {2, 0})))
                        .remedy())
                .isEqualTo("upgrade potluck on this node");
    }
}
