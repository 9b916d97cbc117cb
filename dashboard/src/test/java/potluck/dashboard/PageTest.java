package potluck.dashboard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static potluck.dashboard.MadeUpPool.student;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.openqa.selenium.By;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.logging.LogType;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.core.allocation.Outcome;
import potluck.protocol.local.Bandwidth;
import potluck.protocol.local.DoctorReport;
import potluck.protocol.local.Finding;
import potluck.protocol.local.JobSummary.Place;
import potluck.protocol.local.Profile;
import potluck.protocol.local.RankSummary;
import potluck.protocol.local.RankTimeline;
import potluck.protocol.local.StepView;

/** The page in headless Chromium. It leaves screenshots in {@code target/dashboard}. */
class PageTest {
    private static final Duration PATIENCE = Duration.ofSeconds(30);
    private static ChromeDriver browser;

    private Dashboard dashboard;

    @BeforeAll
    static void startBrowser() {
        ChromeOptions options = new ChromeOptions()
                .setBinary(onPath("chromium"))
                .addArguments(
                        "--headless",
                        "--disable-gpu",
                        "--disable-quic",
                        "--no-first-run",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--disable-sync",
                        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
        if (System.getProperty("user.name").equals("root")) options.addArguments("--no-sandbox");
        browser = new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(onPath("chromedriver"))
                        .build(),
                options);
    }

    @BeforeEach
    void useProjector() {
        resize(1920, 1080);
    }

    private static void resize(int width, int height) {
        browser.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", false));
    }

    private static File onPath(String program) {
        return Arrays.stream(System.getenv("PATH").split(":"))
                .map(directory -> new File(directory, program))
                .filter(File::canExecute)
                .findFirst()
                .orElseThrow(() -> new AssertionError("no " + program + "; install chromium and chromium-driver"));
    }

    @AfterAll
    static void stopBrowser() {
        if (browser != null) browser.quit();
    }

    @AfterEach
    void leavePage() {
        browser.get("about:blank");
        dashboard.close();
    }

    private void show(MadeUpPool pool, String name) throws IOException {
        dashboard = pool.dashboard(name);
        complaints();
        browser.get(dashboard.open(0) + "?theme=light");
        await().atMost(PATIENCE).until(() -> !texts(".node").isEmpty());
    }

    /** Script errors and breaches of the content policy since the last call. */
    private static List<String> complaints() {
        return browser.manage().logs().get(LogType.BROWSER).getAll().stream()
                .map(Object::toString)
                .toList();
    }

    // One script, since the page may change between two.
    private static List<String> each(String selector, String expression) {
        Object found = browser.executeScript(
                "return [...document.querySelectorAll(arguments[0])].map(e => " + expression + ")", selector);
        return ((List<?>) found).stream().map(String::valueOf).toList();
    }

    private static List<String> texts(String selector) {
        return each(selector, "e.textContent");
    }

    private static List<String> visible(String selector) {
        return each(selector, "e.offsetParent ? e.textContent : ''").stream()
                .filter(text -> !text.isEmpty())
                .toList();
    }

    private static void assertUncut(String selector) {
        assertThat(each(selector, "e.scrollWidth <= e.clientWidth && e.scrollHeight <= e.clientHeight + 2"))
                .as(selector)
                .containsOnly("true");
    }

    private static void screenshot(String name) throws IOException {
        Path folder = Files.createDirectories(Path.of("target/dashboard"));
        Files.write(folder.resolve(name + ".png"), browser.getScreenshotAs(OutputType.BYTES));
    }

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
    @CsvSource({"1920, 1080", "1024, 768", "390, 844"})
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
        assertUncut(".tail, .label, .reason, .figures, aside");
        if (width == 1920) assertUncut(".name .head, #running .head");
        assertThat(each("html", "e.scrollWidth <= e.clientWidth")).containsExactly("true");
        assertThat(texts("#totals > span")).contains("24/88 slots busy", "8 unavailable");
        assertThat(visible("#running .job")).hasSize(6);
        assertThat(visible("#waiting .reason")).containsExactly("an earlier job from student-pc-07 goes first");
        assertThat(visible(".outcome")).containsExactly("cancelled, never ran", "failed, status 3", "done");
        assertThat(visible("#findings .reason")).containsExactly(remedy);

        assertUncut(".bar:not(.narrow)");
        assertThat(texts(".bar.failed .tail")).containsExactly("09");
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

    private MadeUpPool showOwnJob(int size, String text) throws IOException {
        List<RankSummary> ranks = IntStream.range(0, size)
                .mapToObj(rank -> rank % 4 == 3
                        ? new RankSummary(
                                0,
                                null,
                                rank,
                                student(rank / 4 + 1),
                                "computing",
                                null,
                                null,
                                null,
                                null,
                                0,
                                null,
                                null)
                        : new RankSummary(
                                0,
                                null,
                                rank,
                                student(rank / 4 + 1),
                                "in-mpi",
                                "MPI_Recv",
                                (rank + 1) % size,
                                0,
                                text,
                                3,
                                null,
                                null))
                .toList();
        List<Profile.Traffic> ring = IntStream.range(0, size)
                .mapToObj(rank -> new Profile.Traffic(rank, (rank + 1) % size, (rank + 1) * 300L * 1024, 1))
                .toList();
        MadeUpPool pool = MadeUpPool.classroom();
        pool.steps.put(
                new JobId("r1"),
                new StepView(
                        0,
                        null,
                        text,
                        ranks,
                        size == 3 ? Failure.cannot("deadlock: " + text, text, text) : null,
                        List.of(),
                        new Profile(0, null, text, List.of(), List.of(), ring, null)));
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

        pool.steps.clear();
        await().atMost(PATIENCE).until(() -> visible(".rank").isEmpty());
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
}
