package potluck.share;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import potluck.share.content.Disk;
import potluck.share.content.Moment;
import potluck.share.content.Pulse;
import potluck.share.content.Timeouts;
import potluck.share.results.ResultMerger;

class MountTest extends ShareFixture {
    private Path lab;
    private TestNode ash;
    private TestNode birch;

    @BeforeEach
    void start() throws IOException {
        lab = Files.createDirectory(temp.resolve("lab"));
        ash = node("ash", ROOMY, lab, Timeouts.DEFAULT);
        birch = node("birch");
        write(cwd.resolve("data/in"), "input");
        Disk.chmod(write(cwd.resolve("prog"), "one"), 0700);
    }

    private void automount(TestNode client, TestNode server) throws IOException {
        Files.createSymbolicLink(
                Files.createDirectories(client.settings.automountRoot()).resolve(TestNode.ADDRESS),
                Files.createDirectories(server.settings.exportDir()));
    }

    private static Path manifestOf(PublishedJob job) {
        return job.hostfile().resolveSibling("manifest.json");
    }

    @Test
    void jobRunsFromTheShareWithNothingCopied() throws IOException {
        PublishedJob job = ash.submit(cwd);
        ReceivedJob got = birch.receive(job);

        assertThat(got.isMounted()).isTrue();
        assertThat(job.hostfile()).startsWith(lab).hasContent(TestNode.HOSTFILE);
        assertThat(got.root("work")).startsWith(lab);
        assertThat(mode(got.root("work").resolve("prog"))).isEqualTo(0555);
        assertThat(mode(got.root("work").resolve("data/in"))).isEqualTo(0444);
        assertThat(mode(got.root("work").resolve("data"))).isEqualTo(0755);
        assertThat(got.workDir().resolve("data/in"))
                .startsWith(birch.settings.cacheDir())
                .hasContent("input");
        assertThat(birch.settings.cacheDir().resolve("v1/store")).isEmptyDirectory();
    }

    @Test
    void shareMayHaveAnotherPathOnTheWorker() throws IOException {
        PublishedJob job = ash.submit(cwd);
        Path elsewhere = Files.move(lab, temp.resolve("elsewhere"));

        assertThat(node("cedar", ROOMY, elsewhere, Timeouts.DEFAULT)
                        .receive(job)
                        .root("work"))
                .startsWith(elsewhere);
        assertThat(birch.receive(job, ash).isMounted()).isFalse();
    }

    @Test
    void exportIsUsedAsSoonAsItExists() throws IOException {
        TestNode cedar = node("cedar");
        assertThat(birch.receive(cedar.submit(cwd), cedar).isMounted()).isFalse();
        automount(birch, cedar);

        assertThat(birch.receive(cedar.submit(cwd)).root("work")).startsWithRaw(birch.settings.automountRoot());
    }

    @Test
    void exportServesWorkersThatLackTheShare() throws IOException {
        automount(birch, ash);
        PublishedJob job = ash.submit(cwd);
        Files.move(lab, temp.resolve("unmounted"));

        assertThat(birch.receive(job).root("work")).startsWithRaw(birch.settings.automountRoot());
        job.close();
        assertThat(filesIn(ash.settings.exportDir())).noneMatch(path -> path.contains("/jobs/"));
    }

    @Test
    void stagedWorkerPassesOverOneThatReadsTheShare() throws IOException {
        PublishedJob job = ash.submit(cwd);
        assertThat(birch.receive(job).isMounted()).isTrue();
        Files.delete(manifestOf(job));

        assertThat(node("cedar").receive(job, birch, ash).workDir().resolve("prog"))
                .hasContent("one");
        assertThat(birch.connections).hasValue(1);
    }

    @Test
    void bundleIsPublishedOnceAndARebuiltOneGetsANewName() throws IOException {
        Path first = birch.receive(ash.submit(cwd)).root("work");
        assertThat(birch.receive(ash.submit(cwd)).root("work")).isEqualTo(first);

        write(cwd.resolve("prog"), "two");
        assertThat(birch.receive(ash.submit(cwd)).root("work").resolve("prog")).hasContent("two");
        assertThat(first.resolve("prog")).hasContent("one");
    }

    @Test
    void jobsSubmittedTogetherShareOneCopy() throws Exception {
        List<Future<Path>> roots = new ArrayList<>();
        for (int i = 0; i < 8; i++)
            roots.add(background.submit(() -> birch.receive(ash.submit(cwd)).root("work")));
        for (Future<Path> root : roots)
            assertThat(root.get()).isEqualTo(roots.get(0).get());
    }

    @Test
    void alteredBundleIsPublishedAgain() throws IOException {
        PublishedJob first = ash.submit(cwd);
        Path program = birch.receive(first).root("work").resolve("prog");
        Disk.chmod(program, 0755);
        write(program, "bad");
        first.close();

        PublishedJob second = ash.submit(cwd);
        assertThat(birch.receive(second).root("work").resolve("prog")).hasContent("one");
        second.close();
        assertThat(program).doesNotExist();
    }

    @Test
    void bundlesGoWhenNoJobUsesThemAndOtherAgentsKeepTheirs() throws IOException {
        Path others = birch.receive(ash.submit(cwd)).root("work");
        TestNode tight = node("tight", 0, lab, Timeouts.DEFAULT);
        PublishedJob one = tight.submit(cwd);
        PublishedJob two = tight.submit(cwd);
        Path root = birch.receive(two).root("work");

        one.close();
        assertThat(root).exists();
        two.close();
        assertThat(root).doesNotExist();
        assertThat(others).exists();
        assertThat(two.hostfile()).hasContent(TestNode.HOSTFILE);
        tight.share.forget(two.hostfile());
        assertThat(two.hostfile().getParent()).doesNotExist();
    }

    @Test
    void restartRemovesOldBundlesAndKeepsHostfiles() {
        PublishedJob job = ash.submit(cwd);
        Path root = birch.receive(job).root("work");

        TestNode restarted = node("ash", ROOMY, lab, Timeouts.DEFAULT);
        PublishedJob next = restarted.submit(cwd);
        await().until(() -> Files.notExists(root.getParent()));
        assertThat(job.hostfile()).exists();
        assertThat(birch.receive(next).workDir().resolve("prog")).hasContent("one");
    }

    @ParameterizedTest
    @ValueSource(strings = {"other manifest", "not executable", "missing directory", "missing file", "link"})
    void mountThatWouldFailTheJobFallsBackToStaging(String fault) throws IOException {
        PublishedJob job = ash.submit(cwd);
        Path root = birch.receive(job).root("work");
        switch (fault) {
            case "other manifest" -> {
                Files.delete(manifestOf(job));
                Files.copy(manifestOf(ash.submit(cwd)), manifestOf(job));
            }
            case "not executable" -> Disk.chmod(root.resolve("prog"), 0444);
            case "missing directory" -> Disk.delete(root.resolve("data"), Pulse.NONE);
            case "missing file" -> Files.delete(root.resolve("data/in"));
            default -> Files.createSymbolicLink(root, Files.move(root, temp.resolve("outside")));
        }

        ReceivedJob got = birch.receive(job, ash);
        assertThat(got.isMounted()).isFalse();
        assertThat(got.workDir().resolve("data/in")).hasContent("input");
    }

    @Test
    void hungMountFallsBackToStagingAndIsRemembered() throws Exception {
        TestNode cedar = node("cedar", ROOMY, null, TestNode.BRIEF);
        PublishedJob job = ash.submit(cwd);
        Files.delete(manifestOf(job));
        mkfifo(manifestOf(job));

        assertThat(cedar.receive(job, ash).isMounted()).isFalse();
        assertThat(cedar.receive(ash.submit(cwd), ash).isMounted()).isFalse();
        assertThat(cedar.share.probe(ash.share.offer(), TestNode.ADDRESS))
                .isEqualTo(new ShareAccess(false, lab + " did not answer a moment ago"));
        Files.newOutputStream(manifestOf(job)).close();
    }

    @Test
    void shareThatCannotBeWrittenLeavesAWarningAndAStagedJob() {
        TestNode cedar = node("cedar", ROOMY, temp.resolve("absent"), Timeouts.DEFAULT);
        PublishedJob job = cedar.submit(cwd);

        assertThat(job.warnings()).singleElement().asString().contains("absent", "no such file");
        assertThat(job.hostfile()).hasContent(TestNode.HOSTFILE);
        assertThat(birch.receive(job, cedar).isMounted()).isFalse();
        assertThat(cedar.submit(cwd, true).sharedDir()).startsWith(temp.resolve("cedar"));
    }

    @Test
    void probeSaysWhatCanReallyBeRead() throws IOException {
        ObjectMapper json = new ObjectMapper();
        ShareOffer offer = json.readValue(json.writeValueAsString(ash.share.offer()), ShareOffer.class);
        assertThat(birch.share.probe(offer, TestNode.ADDRESS)).isEqualTo(new ShareAccess(true, "mounted at " + lab));
        assertThat(ash.share.probe(birch.share.offer(), TestNode.ADDRESS))
                .isEqualTo(new ShareAccess(false, "it has no --share directory and no export"));

        automount(ash, birch);
        assertThat(ash.share.probe(birch.share.offer(), TestNode.ADDRESS).readable())
                .isTrue();
        assertThat(ash.share.probe(birch.share.offer(), "192.0.2.9").how()).contains("no such file");
        assertThat(ash.share
                        .probe(birch.share.offer(), "../automount/" + TestNode.ADDRESS)
                        .readable())
                .isFalse();
    }

    @Test
    void sharedDirectoryIsOneForAllAndItsChangesComeBack() throws IOException {
        PublishedJob job = ash.submit(cwd, true);
        ReceivedJob got = birch.receive(job);
        assertThat(got.workDir()).isEqualTo(job.sharedDir());
        assertThat(got.scratch()).containsExactly(got.tempDir());
        assertThat(mode(got.workDir().resolve("data"))).isEqualTo(0777);
        assertThat(mode(got.workDir().resolve("data/in"))).isEqualTo(0666);

        write(got.workDir().resolve("data/in"), "INPUT");
        Disk.chmod(write(got.workDir().resolve("out/result"), "42").getParent(), 0700);
        write(job.sharedDir().resolve(".hidden"), "h");
        ResultMerger merger = job.results(cwd, replaced, Moment.now());
        assertThat(resultsOf(got)).as("a version and an end mark").hasSize(2);
        assertThat(mode(got.workDir().resolve("out"))).isEqualTo(0777);
        merger.accept("birch", "/kept", streamOf(got));
        got.close();

        assertThat(merger.finish()).hasSize(1);
        assertThat(filesIn(cwd)).containsExactly("data/in", "out/result", "potluck-j1/shared/.hidden", "prog");
        assertThat(cwd.resolve("data/in")).hasContent("INPUT");
        assertThat(replaced.resolve("data/in")).hasContent("input");
        job.close();
        assertThat(job.sharedDir()).doesNotExist();
    }

    @Test
    void linkToADirectoryOfTheJobWorksOnAMountAndIsNoResult() throws IOException {
        Files.createSymbolicLink(cwd.resolve("alias"), Path.of("data"));
        PublishedJob job = ash.submit(cwd, true);
        ReceivedJob got = birch.receive(job);

        assertThat(got.isMounted()).isTrue();
        assertThat(got.workDir().resolve("alias")).isSymbolicLink();
        assertThat(got.workDir().resolve("alias/in")).hasContent("input");
        assertThat(job.results(cwd, replaced, Moment.now()).finish()).isEmpty();
    }

    @Test
    void sharedDirectoryStaysIfSomethingInItDidNotComeBack() throws Exception {
        PublishedJob job = ash.submit(cwd, true);
        mkfifo(job.sharedDir().resolve("pipe"));

        assertThat(job.results(cwd, replaced, Moment.now()).finish())
                .last()
                .asString()
                .contains("kept at " + job.sharedDir());
        job.close();
        assertThat(job.sharedDir()).exists();
    }

    @Test
    void aSharedDirectoryIsLeftToBeMountedUnlessBothSidesHaveTheShare() throws IOException {
        automount(ash, birch);
        write(cwd.resolve("input"), "in");
        PublishedJob own = birch.submit(cwd, true);
        assertThat(own.sharedDir().resolve("input")).hasContent("in");
        assertThat(ash.receive(own, birch).shareProblem()).contains("the submitter has no share");

        PublishedJob job = ash.submit(cwd, true);
        Files.move(lab, temp.resolve("unmounted"));
        ReceivedJob got = birch.receive(job, ash);
        assertThat(got.shareProblem().orElseThrow()).contains("cannot write the submitter's share");
        assertThat(got.workDir()).isEmptyDirectory();
    }
}
