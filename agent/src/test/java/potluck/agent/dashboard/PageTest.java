package potluck.agent.dashboard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.openqa.selenium.By;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.logging.LogType;
import potluck.protocol.local.Bandwidth;
import potluck.protocol.local.DoctorReport;
import potluck.protocol.local.Finding;
import potluck.protocol.local.JobSummary.Place;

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
        browser.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", 1920, "height", 1080, "deviceScaleFactor", 1, "mobile", false));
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

    // One script, since the page replaces its elements every second.
    private static List<String> each(String selector, String expression) {
        Object found = browser.executeScript(
                "return [...document.querySelectorAll(arguments[0])].map(e => " + expression + ")", selector);
        return ((List<?>) found).stream().map(String::valueOf).toList();
    }

    private static List<String> texts(String selector) {
        return each(selector, "e.textContent");
    }

    private static void screenshot(String name) throws IOException {
        Path folder = Files.createDirectories(Path.of("target/dashboard"));
        Files.write(folder.resolve(name + ".png"), browser.getScreenshotAs(OutputType.BYTES));
    }

    @ParameterizedTest
    @ValueSource(ints = {3, 12, 100})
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
        assertThat(each(".name", "parseFloat(getComputedStyle(e).fontSize) >= 16"))
                .containsOnly("true");
        assertThat(texts("#waiting .reason")).contains(MadeUpPool.REASON);
        assertThat(texts("#running .job")).hasSizeGreaterThanOrEqualTo(Math.min(size / 2, 7));
        assertThat(texts(".bar.failed")).hasSize(2);
        assertThat(texts(".finding")).singleElement().asString().contains("lab-3", "94 Mbit/s", "check its cable");
        assertThat(texts("#rates")).containsExactly("94 to 941");
        assertThat(complaints()).isEmpty();
    }

    @Test
    void slotsTakeTheirJobsLetterAndColour() throws IOException {
        show(MadeUpPool.busy(3), "physics");
        assertThat(texts(".slots")).containsExactly("AA", "BBBBBB", "CC");
        assertThat(texts(".held")).hasSize(3);
        assertThat(each(".slot:first-child", "getComputedStyle(e).backgroundColor"))
                .doesNotHaveDuplicates()
                .containsExactlyInAnyOrderElementsOf(each(".badge", "getComputedStyle(e).backgroundColor"));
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

        assertThat(browser.findElement(By.id("lost")).isDisplayed()).isFalse();
        dashboard.close();
        await().atMost(PATIENCE).until(() -> browser.findElement(By.id("lost")).isDisplayed());
    }
}
