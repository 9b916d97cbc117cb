package potluck.dashboard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static potluck.dashboard.MadeUpPool.student;

import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.openqa.selenium.By;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.core.allocation.Outcome;
import potluck.protocol.local.RankTimeline;

/** The page of one job. */
class JobPageTest extends InChromium {
    private static final JobId OWN = new JobId("r1");

    private MadeUpPool showOwnJob(int size, String text) throws IOException {
        MadeUpPool pool = MadeUpPool.classroom();
        pool.steps.put(
                OWN, MadeUpPool.step(size, text, size == 3 ? Failure.cannot("deadlock: " + text, text, text) : null));
        show(pool, "physics");
        assertThat(texts("#running a")).containsExactly("heat");
        assertThat(texts("#running .error")).hasSize(size == 3 ? 1 : 0);
        browser.findElement(By.cssSelector("#running a")).click();
        await().atMost(PATIENCE).until(() -> texts(".rank").size() == size);
        return pool;
    }

    @ParameterizedTest
    @ValueSource(ints = {8, 64, 500})
    void anOwnJobsRanksAndMessagesFitOneScreen(int size) throws IOException {
        showOwnJob(size, "heat.c:42");
        screenshot("job-" + size);
        assertThat(each(".rank", "getComputedStyle(e).backgroundColor").stream().distinct())
                .hasSize(2);
        assertThat(texts(".rank.computing")).hasSize(size / 4);
        assertThat(texts("#groups b")).containsExactly("MPI_Recv at heat.c:42", "computing");
        if (size == 8) assertThat(each(".pair", "e.title")).hasSize(8).contains("0 → 1: 300 KiB", "7 → 0: 2.3 MiB");
        assertThat(each("#pairs > b", "parseFloat(getComputedStyle(e).fontSize) >= 16"))
                .containsOnly("true");
        assertUncut("html, #ranks, #pairs, .pair");
        assertThat(complaints()).isEmpty();
    }

    @Test
    void aTracedJobHasItsTimelineWhileItRunsAndAfterwards() throws IOException {
        String hostile = "<img src=x onerror=alert(1)>";
        MadeUpPool pool = showOwnJob(8, "heat.c:42");
        List<RankTimeline.Lane> lanes = IntStream.range(0, 8)
                .mapToObj(rank -> new RankTimeline.Lane(
                        rank,
                        rank == 7 ? hostile : student(rank / 4 + 1),
                        IntStream.range(0, 300)
                                .mapToObj(at -> at % 100 < 30 + 10 * rank ? 0 : 100)
                                .toList()))
                .toList();
        pool.timelines.put(new JobId("r1"), new RankTimeline(0, null, "./heat", 2, 0.0004, lanes));
        await().atMost(PATIENCE).until(() -> visible("#names > div").size() == 8);
        screenshot("job-traced");
        assertThat(texts("#names > div")).contains("0 student-pc-01 70% in MPI", "7 " + hostile + " 0% in MPI");
        assertThat(texts("#ticks > span")).containsExactly("0", "500 ms", "1 s", "1.5 s", "2 s");
        assertThat(
                        each(
                                "#lanes",
                                "(row => [10, 50].map(x => row.slice(4 * x, 4 * x + 4).join()).join(' '))(e.getContext('2d').getImageData(0, 5, 51, 1).data)"))
                .containsExactly("77,163,255,255 255,154,60,255");
        assertUncut("html, #ranks, #pairs, .pair, #chart");

        pool.end(OWN, Outcome.SUCCESS);
        await().atMost(PATIENCE).until(() -> visible(".rank.exited").size() == 8);
        screenshot("job-traced-ended");
        assertThat(visible("#clocks")).containsExactly("clocks agree to 0.4 ms");
        assertThat(texts("body img")).isEmpty();
        assertThat(complaints()).isEmpty();
    }

    @Test
    void aDeadlockIsShownAsText() throws IOException {
        String hostile = "<img src=x onerror=alert(1)>";
        showOwnJob(3, hostile);
        screenshot("job-deadlock");
        assertThat(visible("#deadlock > *")).containsExactly("deadlock: " + hostile, hostile, hostile);
        assertThat(texts(".rank.stuck")).hasSize(3);
        assertThat(texts("body img")).isEmpty();
        assertThat(complaints()).isEmpty();
    }

    private void open(MadeUpPool pool, String job) throws IOException {
        dashboard = pool.dashboard("physics");
        complaints();
        browser.get(dashboard.open(0) + "job.html?theme=light&job=" + job);
        eventually(() -> assertThat(texts("#program .label")).isNotEmpty());
    }

    @ParameterizedTest
    @CsvSource({
        "done, Done after, 8 exited",
        "failed, Failed with status 3 after, 1 failed",
        "cancelled, Cancelled after, 8 stopped"
    })
    void anEndedJobSaysHowAndKeepsItsFiguresAfterAReloadAndFromFinished(String state, String words, String total)
            throws IOException {
        resize(1280, 720);
        MadeUpPool pool = showOwnJob(8, "heat.c:42");
        pool.end(
                OWN,
                switch (state) {
                    case "done" -> Outcome.SUCCESS;
                    case "failed" -> Outcome.exited("rank 0", 3);
                    default -> Outcome.cancelled("the staff cancelled it");
                });
        ThrowingRunnable showsTheEnd = () -> {
            assertThat(visible("#state")).singleElement().asString().startsWith(words);
            assertThat(texts("#totals > span")).contains(total);
            assertThat(visible(".rank")).hasSize(8);
            assertThat(texts("main, header"))
                    .noneMatch(text -> text.replace("Timeline computing", "").contains("computing"));
            assertThat(each(".pair", "e.title")).contains("0 → 1: 300 KiB");
        };
        eventually(showsTheEnd);
        browser.navigate().refresh();
        eventually(showsTheEnd);
        click("#back");
        eventually(() -> assertThat(visible("#finished a")).containsExactly("heat"));
        click("#finished a");
        eventually(showsTheEnd);
        screenshot("job-" + state);

        if (state.equals("failed"))
            assertThat(visible("#failure > *"))
                    .containsExactly(
                            "rank 0 exited with status 3",
                            "the program itself chose that status",
                            "see its own messages with “potluck logs r1”");
        if (state.equals("cancelled")) assertThat(texts("#state").get(0)).endsWith(": the staff cancelled it");
        if (!state.equals("done")) assertThat(texts("#groups b")).contains("stopped in MPI_Recv at heat.c:42");
        assertUncut("html, #ranks, #pairs, .pair");
        assertThat(complaints()).isEmpty();
    }

    @Test
    void aScriptBetweenStepsHasItsNameItsRanksAndItsLastStep() throws IOException {
        MadeUpPool pool = MadeUpPool.classroom();
        pool.change("r1", job -> MadeUpPool.named(job, "melt", null));
        pool.scripts.add(OWN);
        open(pool, "r1");
        assertThat(texts("#program .label")).containsExactly("melt");
        assertThat(browser.getTitle()).isEqualTo("melt · potluck");
        assertThat(texts("#facts")).containsExactly("job r1 · ./heat · 4 ranks · from student-pc-01");
        assertThat(texts("#state").get(0)).endsWith("; its script has no step running now");
        assertThat(visible("#tiles")).isEmpty();

        pool.steps.put(OWN, MadeUpPool.step(3, "./lmp", null));
        eventually(() -> assertThat(texts("#totals > span")).containsExactly("3 in MPI"));
        assertThat(texts("#state").get(0)).doesNotContain("no step");
        pool.endStep(OWN, Outcome.SUCCESS);
        eventually(() -> assertThat(texts("#totals > span")).containsExactly("3 exited"));
        assertThat(texts("#which")).containsExactly("of step 0, ./lmp, as they ended");
        assertThat(texts("#state").get(0)).startsWith("Running").contains("no step");
    }

    @ParameterizedTest
    @CsvSource({"1280, 720", "390, 844"})
    void anArrayShowsItsProgressAndWhichTasksFailed(int width, int height) throws IOException {
        resize(width, height);
        MadeUpPool pool = MadeUpPool.lecture();
        JobId sweep = new JobId("sweep");
        pool.steps.put(sweep, MadeUpPool.step(4, "./simulate", null));
        open(pool, "sweep");
        screenshot("job-array-" + width);
        assertThat(legible(".rank .label")).hasSize(4).allMatch(name -> name.endsWith("01"));
        assertThat(visible("#counts > span")).containsExactly("120 done", "1 running", "2 failed", "77 waiting");
        assertThat(each("#progress > *", "Math.round(100 * e.offsetWidth / e.parentElement.offsetWidth)")
                        .get(0))
                .isEqualTo("60");
        assertThat(visible("#failed p")).containsExactly("Tasks 7, 31: rank 0 exited with status 3");

        pool.end(sweep, Outcome.cancelled("asked"));
        eventually(
                () -> assertThat(visible("#counts > span")).containsExactly("120 done", "2 failed", "78 not finished"));
        assertThat(visible("#failed p")).hasSize(1);
        click("#back");
        eventually(() ->
                assertThat(visible("#finished .reason")).contains("2 of 200 tasks failed", "120 of 200 tasks done"));
        assertThat(complaints()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"1920, 1080", "1280, 720", "390, 844"})
    void aDeadlockOfTheWholeClassIsLargeAndItsNodesCanBeToldApart(int width, int height) throws IOException {
        resize(width, height);
        MadeUpPool pool = MadeUpPool.lecture();
        pool.steps.put(new JobId("ring"), MadeUpPool.step(width == 1920 ? 96 : 24, "./ring", MadeUpPool.DEADLOCK));
        open(pool, "ring");
        screenshot("job-lecture-" + width);

        assertThat(legible(".rank .label").stream().distinct()).hasSize(width == 1920 ? 24 : 6);
        assertUncut("#deadlock, #ranks, #pairs");
        assertThat(each("html", "e.scrollWidth <= e.clientWidth")).containsExactly("true");
        if (width < height) return;
        assertThat(fontSizes("#deadlock > :not(.quiet)")).allMatch(size -> size >= height / 30.0);
        assertUncut("html");
    }

    @Test
    void anotherNodesJobHasOnlyItsStateUnlessItIsShown() throws IOException {
        MadeUpPool pool = MadeUpPool.classroom();
        JobId theirs = new JobId("r2");
        pool.steps.put(theirs, MadeUpPool.step(4, "heat.c:42", null));
        open(pool, "r2");
        String refusal = "Its ranks are shown only on student-pc-02, unless “potluck show r2” is run there.";
        assertThat(visible("#limits")).containsExactly(refusal);
        assertThat(texts("#state").get(0)).startsWith("Running for ");

        pool.shown.add(theirs);
        eventually(() -> assertThat(visible(".rank")).hasSize(4));
        pool.shown.clear();
        eventually(() -> assertThat(visible("#limits")).containsExactly(refusal));
        assertThat(texts("body").get(0)).doesNotContain("MPI_");

        browser.get(dashboard.open(0) + "job.html?job=%3Cimg%20src=x%3E");
        eventually(() ->
                assertThat(visible("#limits")).containsExactly("This node knows of no such job in the last hour."));
        assertThat(texts("h1")).containsExactly("Job <img src=x>");
        assertThat(complaints()).isEmpty();
    }
}
