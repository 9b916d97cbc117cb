package potluck.dashboard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static potluck.dashboard.MadeUpPool.student;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WindowType;
import potluck.core.JobId;
import potluck.core.allocation.Outcome;
import potluck.protocol.local.Bandwidth;
import potluck.protocol.local.DoctorReport;
import potluck.protocol.local.Finding;
import potluck.protocol.local.JobSummary.Place;

/** The pool's page. */
class PageTest extends InChromium {
    @ParameterizedTest
    @ValueSource(ints = {3, 12, 100, 250})
    void busyPoolFitsOneScreenInLightAndDark(int size) throws IOException {
        MadeUpPool pool = MadeUpPool.busy(size);
        show(pool, "physics");
        screenshot(size + "-light");
        List<String> light = each("body", "getComputedStyle(e).backgroundColor");
        browser.findElement(By.id("theme")).click();
        screenshot(size + "-dark");

        assertThat(each("body", "getComputedStyle(e).backgroundColor")).isNotEqualTo(light);
        assertThat(texts(".node")).hasSize(size);
        assertThat(texts(".slot"))
                .hasSize(pool.nodes.stream().mapToInt(node -> node.slots()).sum());
        assertThat(each(
                        "html, .node, .name, .list",
                        "e.scrollHeight <= e.clientHeight + 2 && e.scrollWidth <= e.clientWidth"))
                .containsOnly("true");
        assertThat(each(".name", "parseFloat(getComputedStyle(e).fontSize) >= " + (size > 100 ? 12 : 16)))
                .containsOnly("true");
        assertThat(texts("#waiting .reason")).contains(MadeUpPool.REASON);
        assertThat(visible("#running .job")).hasSizeGreaterThanOrEqualTo(Math.min(size / 2, 7));
        assertThat(texts(".bar.failed")).hasSize(2);
        assertThat(texts(".finding")).singleElement().asString().contains("lab-3", "94 Mbit/s", "check its cable");
        assertThat(texts("#rates")).containsExactly("94 to 941");
        assertThat(complaints()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"1920, 1080", "1280, 720", "1024, 768", "390, 844"})
    void classIsReadableOnAnyScreen(int width, int height) throws IOException {
        resize(width, height);
        MadeUpPool pool = MadeUpPool.classroom();
        long now = System.currentTimeMillis();
        pool.jobs.add(MadeUpPool.waiting("w", student(7), "./pi", "an earlier job from this machine goes first"));
        pool.jobs.add(MadeUpPool.finished("d", student(8), 0, now - 50_000, now - 30_000));
        pool.jobs.add(MadeUpPool.finished("f", student(9), 3, now - 40_000, now - 20_000));
        pool.jobs.add(MadeUpPool.waiting("c", student(10), "./pi", "").ended(Outcome.cancelled("asked"), now));
        String remedy = "check the cable, switch port, traffic shaping and other traffic of enp0s31f6 on student-pc-03,"
                + " or keep it out of jobs with --exclude student-pc-03";
        pool.doctor = new DoctorReport(
                List.of(new Finding("bandwidth", "warning", List.of(student(3)), "student-pc-03 is slow", remedy)),
                new Bandwidth(
                        List.of(student(1), student(2), student(3)),
                        List.of(List.of(0.0, 941.0, 94.0), List.of(941.0, 0.0, 94.0), List.of(94.0, 94.0, 0.0))),
                now);
        show(pool, "physics");
        screenshot("class-" + width);

        assertThat(texts(".name .tail")).hasSize(24).doesNotHaveDuplicates();
        assertThat(texts(".numbers .tail")).containsExactly("01", "02", "03", "01", "02", "03");
        assertUncut(":is(.tail, .label):not(.what *), .reason, .figures, aside");
        if (width == 1920) assertUncut(".name .head, #running .head");
        assertThat(each("html", "e.scrollWidth <= e.clientWidth")).containsExactly("true");
        assertThat(texts("#totals > span")).contains("24/88 slots busy", "8 unavailable");
        assertThat(visible("#running .job")).hasSize(6);
        assertThat(visible("#waiting .reason")).containsExactly("an earlier job from student-pc-07 goes first");
        assertThat(visible(".outcome")).containsExactly("cancelled, never ran", "failed, status 3", "done");
        assertThat(visible("#findings .reason")).containsExactly(remedy);

        assertUncut(".bar:not(.narrow)");
        assertThat(texts(".bar.failed > .label .tail")).containsExactly("09");
        assertThat(texts("#key p")).containsExactly("from 659", "below 659", "below 235");
        List<String> key = each(".swatch", "e.style.background");
        String fast = key.get(0);
        String slow = key.get(2);
        assertThat(each(".rate", "e.style.background")).containsExactly(fast, slow, fast, slow, slow, slow);
        assertThat(complaints()).isEmpty();
    }

    @Test
    void longListTakesTheRoomOfEmptyOnesAndOpens() throws IOException {
        MadeUpPool pool = MadeUpPool.classroom();
        pool.jobs.clear();
        for (int i = 1; i <= 48; i++)
            pool.jobs.add(MadeUpPool.waiting("w" + i, student(i % 24 + 1), "./pi", "no slots"));
        show(pool, "physics");
        int shown = visible("#waiting .job").size();
        assertThat(shown).isGreaterThanOrEqualTo(8);
        assertThat(visible(".more")).containsExactly("and " + (48 - shown) + " more");

        browser.findElement(By.cssSelector(".more:not([hidden])")).click();
        pool.jobs.remove(0);
        await().atMost(PATIENCE).until(() -> visible("#waiting .job").size() == 47);
        screenshot("open");
        browser.findElement(By.cssSelector(".open .more")).click();
        assertThat(visible("#waiting .job")).hasSize(shown);
    }

    @Test
    void selectionOutlivesUpdatesAndTheThemeAReload() throws IOException {
        MadeUpPool pool = MadeUpPool.classroom();
        pool.jobs.add(MadeUpPool.waiting("v", student(7), "./pi", "goes away"));
        pool.jobs.add(MadeUpPool.waiting("w", student(8), "./pi", "worth copying"));
        show(pool, "physics");
        each("#waiting > :last-child .reason", "getSelection().selectAllChildren(e)");
        pool.jobs.remove(6);
        pool.silent.add(student(2));
        pool.jobs.remove(1);
        await().atMost(PATIENCE)
                .until(() -> texts("#running .reason").equals(List.of("student-pc-02 does not answer")));
        assertThat(texts("#waiting .job")).hasSize(1);
        assertThat(each("html", "getSelection().toString().trim()")).containsExactly("worth copying");

        each("#waiting .who", "getSelection().selectAllChildren(e)");
        assertThat(browser.executeScript("""
                const clipboardData = new DataTransfer();
                dispatchEvent(new ClipboardEvent("copy", { clipboardData }));
                return clipboardData.getData("text/plain").trim();
                """)).isEqualTo(student(8));

        browser.findElement(By.id("theme")).click();
        browser.navigate().refresh();
        assertThat(each("html", "e.className")).containsExactly("dark");
    }

    @Test
    void slotsTakeTheirJobsLetterAndColour() throws IOException {
        show(MadeUpPool.busy(3), "physics");
        assertThat(texts(".slots")).containsExactly("AA", "BBBBBB", "CC");
        assertThat(texts(".held")).hasSize(3);
        assertThat(each(".slot:first-child", "getComputedStyle(e).backgroundColor"))
                .doesNotHaveDuplicates()
                .containsExactlyInAnyOrderElementsOf(each("#running .badge", "getComputedStyle(e).backgroundColor"));
        assertThat(texts(".rate")).containsExactly("941", "941", "941", "941", "94", "94");
    }

    @Test
    void whatPeersSayStaysText() throws IOException {
        String hostile = "\"><img src=x onerror=alert(1)><script>alert(2)";
        MadeUpPool pool = new MadeUpPool();
        pool.addNode(hostile, hostile, 2, 1);
        pool.addNode("__proto__", "ready", Integer.MAX_VALUE, -5);
        pool.jobs.add(MadeUpPool.running(
                "a", hostile, hostile, System.currentTimeMillis(), List.of(new Place(hostile, 1, hostile))));
        pool.jobs.add(MadeUpPool.waiting("b", hostile, hostile, hostile));
        pool.doctor = new DoctorReport(
                List.of(new Finding(hostile, "error", List.of(hostile), hostile, hostile)),
                new Bandwidth(List.of(hostile, "short row"), List.of(List.of(0.0, 5.0))),
                0);
        show(pool, hostile);

        for (String place : List.of(
                "h1", ".name", ".note", "#running b", ".who", "#waiting .reason", ".bar", ".problem", ".numbers b"))
            assertThat(texts(place)).as(place).anyMatch(text -> text.contains(hostile));
        assertThat(texts("body img, body script")).isEmpty();
        assertThat(texts(".slot")).hasSize(2 + 256);
        assertThat(complaints()).isEmpty();
    }

    @Test
    void pageFollowsThePoolAndSaysWhenTheAgentIsGone() throws IOException {
        MadeUpPool pool = new MadeUpPool();
        pool.addNode("ash", "ready", 2, 2);
        show(pool, "physics");
        assertThat(texts("#findings").get(0)).contains("potluck doctor");

        pool.jobs.add(MadeUpPool.running("a", "birch", "./pi", 0, List.of(new Place("ash", 2, "staged"))));
        await().atMost(PATIENCE).until(() -> texts(".slots").equals(List.of("AA")));
        pool.jobs.clear();
        await().atMost(PATIENCE).until(() -> texts(".free").size() == 2);
        assertThat(texts(".bar")).containsExactly("A pi · birch");
        assertThat(visible(".outcome")).containsExactly("outcome unknown");

        assertThat(browser.findElement(By.id("lost")).isDisplayed()).isFalse();
        dashboard.close();
        await().atMost(PATIENCE).until(() -> browser.findElement(By.id("lost")).isDisplayed());
    }

    @ParameterizedTest
    @CsvSource({"1920, 1080", "1280, 720", "390, 844"})
    void deadlocksAndOwnJobsComeFirstInABusyPool(int width, int height) throws IOException {
        resize(width, height);
        show(MadeUpPool.lecture(), "physics");
        screenshot("lecture-" + width);

        assertThat(visible("#running b").subList(0, 2)).containsExactly("ring", "sweep");
        assertThat(visible("#waiting b").get(0)).isEqualTo("plot");
        assertThat(visible("#finished a")).containsExactly("pi");
        assertThat(visible("#deadlock > b"))
                .singleElement()
                .asString()
                .contains("ring of student-pc-01", MadeUpPool.DEADLOCK.problem());
        assertThat(visible("#deadlock .causes p"))
                .isEqualTo(MadeUpPool.DEADLOCK.cause().lines().toList());
        assertThat(visible("#running .error")).contains("2 of 200 tasks failed");
        assertThat(legible(".name")).doesNotHaveDuplicates();
        assertUncut("#deadlock, .causes, aside, .node");
        if (width > height) {
            assertThat(visible(".more")).isNotEmpty();
            assertThat(fontSizes("#deadlock > b, .causes p")).allMatch(size -> size >= height / 32.0);
            assertUncut("html");
        }
        assertThat(complaints()).isEmpty();
    }

    @Test
    void deadlockOfAShownJobIsNotedAndASlowAnswerHoldsUpNothing() throws IOException {
        MadeUpPool pool = MadeUpPool.classroom();
        pool.shown.add(new JobId("r5"));
        pool.steps.put(new JobId("r5"), MadeUpPool.step(4, "heat.c:31", MadeUpPool.DEADLOCK));
        pool.peersAnswer = new CompletableFuture<>();
        show(pool, "physics");
        awaitUpdates();
        assertThat(visible("#running .who").subList(0, 2)).containsExactly(student(1), student(5));
        assertThat(visible("#deadlock")).isEmpty();

        pool.peersAnswer.complete(true);
        eventually(() -> assertThat(visible("#running .who").get(0)).isEqualTo(student(5)));
        assertThat(each("#deadlock a", "e.search")).containsExactly("?job=r5");
        pool.shown.clear();
        eventually(() -> assertThat(visible("#deadlock")).isEmpty());
        assertThat(texts("#running a")).hasSize(1);
    }

    @Test
    void focusStaysOnAButtonOrALinkWhileThePageChanges() throws IOException {
        resize(1280, 720);
        MadeUpPool pool = MadeUpPool.lecture();
        show(pool, "physics");
        each("section:has(#running) .more", "e.focus()");
        awaitUpdates();
        assertThat(texts(":focus")).singleElement().asString().matches("and \\d+ more");
        browser.switchTo().activeElement().sendKeys(Keys.ENTER);
        assertThat(texts(":focus")).containsExactly("close");

        each("#running a[href$=sweep]", "e.focus()");
        pool.steps.clear();
        eventually(() -> assertThat(visible("#running b").get(0)).isEqualTo("sweep"));
        assertThat(texts(":focus")).containsExactly("sweep");
    }

    @Test
    void aJobThatIsWaitedForIsNamedAsThePageShowsIt() throws IOException {
        MadeUpPool pool = MadeUpPool.classroom();
        pool.jobs.add(MadeUpPool.waiting("3fa85f64", student(2), "./plot", "is to start when job r2 succeeds"));
        pool.jobs.add(
                MadeUpPool.waiting("w", student(2), "./plot", "is to start when job 3fa85f64 ends and job 0ld ends"));
        show(pool, "physics");

        assertThat(visible("#waiting .reason"))
                .containsExactly(
                        "is to start when job B heat succeeds",
                        "is to start when job plot (3fa85f64) ends and job 0ld ends");
        assertThat(visible(".id")).containsExactly("3fa85f64");
    }

    @Test
    void aJobThatRunsAgainSaysSoAndHasRunIfItIsThenCancelled() throws IOException {
        MadeUpPool pool = MadeUpPool.classroom();
        pool.change("r2", MadeUpPool::again);
        pool.jobs.add(MadeUpPool.again(MadeUpPool.waiting("c", student(3), "./pi", ""))
                .ended(Outcome.cancelled("asked"), System.currentTimeMillis()));
        show(pool, "physics");

        assertThat(visible("#running .figures").get(1)).startsWith("4 ranks · run 2 · ");
        assertThat(visible(".outcome")).containsExactly("cancelled");
    }

    @Test
    void offersAndAClosedPoolShowOnlyWhileTheyHold() throws IOException {
        MadeUpPool pool = MadeUpPool.classroom();
        show(pool, "physics");
        assertThat(visible("#policy")).isEmpty();

        pool.policy = pool.policy
                .withClosed(true)
                .offering(List.of(
                        MadeUpPool.offer("course", "x86_64", "n0"),
                        MadeUpPool.offer("course", "aarch64", "n0"),
                        MadeUpPool.offer("<i>old", "x86_64", "gone")));
        eventually(() -> assertThat(visible("#policy > p"))
                .containsExactly(
                        "The pool is closed: only the staff can submit jobs.",
                        "Software on offer: course for x86_64 and aarch64; <i>old for x86_64, but its node is away"));
        pool.policy = pool.policy.withClosed(false);
        eventually(() ->
                assertThat(visible("#policy > p")).singleElement().asString().startsWith("Software"));
    }

    @Test
    void themeOutlivesBackAndReachesOtherTabs() throws IOException {
        show(MadeUpPool.classroom(), "physics");
        click("#running a");
        eventually(() -> assertThat(texts("#state")).singleElement().asString().startsWith("Running"));
        click("#theme");
        browser.navigate().back();
        eventually(() -> assertThat(texts(".node")).isNotEmpty());
        assertThat(each("html", "e.className")).containsExactly("dark");

        String first = browser.getWindowHandle();
        browser.switchTo().newWindow(WindowType.TAB).get(dashboard.open(0));
        List<String> inNewTab = each("html", "e.className");
        click("#theme");
        browser.close();
        browser.switchTo().window(first);
        assertThat(inNewTab).containsExactly("dark");
        eventually(() -> assertThat(each("html", "e.className")).containsExactly(""));
    }

    @ParameterizedTest
    @CsvSource({"1280, 720", "390, 844"})
    void staleBannerIsInSightAboveAnOpenListAndAfterScrolling(int width, int height) throws IOException {
        resize(width, height);
        MadeUpPool pool = MadeUpPool.lecture();
        show(pool, "physics");
        if (width > height) click("section:has(#running) .more");
        else assertThat(each("html", "(scrollTo(0, 1000), scrollY)")).containsExactly("1000");
        dashboard.close();
        eventually(() -> assertThat(each("#lost", """
                (box => box.height > 0 && [box.top + 1, box.bottom - 1]
                  .every(y => document.elementFromPoint(innerWidth / 2, y) === e))(e.getBoundingClientRect())""")).containsExactly("true"));
        screenshot("stale-" + width);

        if (width < height) return;
        assertThat(each(".open", "e.getBoundingClientRect().top + 1 >= lost.getBoundingClientRect().bottom"))
                .containsExactly("true");
        assertThat(each(".open, aside, main", "getComputedStyle(e).opacity")).containsOnly("1");
    }
}
