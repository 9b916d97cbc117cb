package potluck.dashboard;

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
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.openqa.selenium.By;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.logging.LogType;

/** Tests that drive the pages in headless Chromium. They leave screenshots in {@code target/dashboard}. */
abstract class InChromium {
    static final Duration PATIENCE = Duration.ofSeconds(30);
    static ChromeDriver browser;

    Dashboard dashboard;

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

    static void resize(int width, int height) {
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

    void show(MadeUpPool pool, String name) throws IOException {
        dashboard = pool.dashboard(name);
        complaints();
        browser.get(dashboard.open(0) + "?theme=light");
        await().atMost(PATIENCE).until(() -> !texts(".node").isEmpty());
    }

    /** Script errors and breaches of the content policy since the last call. */
    static List<String> complaints() {
        return browser.manage().logs().get(LogType.BROWSER).getAll().stream()
                .map(Object::toString)
                .toList();
    }

    // One script, since the page may change between two.
    static List<String> each(String selector, String expression) {
        Object found = browser.executeScript(
                "return [...document.querySelectorAll(arguments[0])].map(e => " + expression + ")", selector);
        return ((List<?>) found).stream().map(String::valueOf).toList();
    }

    static List<String> texts(String selector) {
        return each(selector, "e.textContent");
    }

    static List<String> visible(String selector) {
        return each(selector, "e.offsetParent ? e.textContent : ''").stream()
                .filter(text -> !text.isEmpty())
                .toList();
    }

    static void assertUncut(String selector) {
        assertThat(each(selector, "e.scrollWidth <= e.clientWidth && e.scrollHeight <= e.clientHeight + 2"))
                .as(selector)
                .containsOnly("true");
    }

    static void screenshot(String name) throws IOException {
        Path folder = Files.createDirectories(Path.of("target/dashboard"));
        Files.write(folder.resolve(name + ".png"), browser.getScreenshotAs(OutputType.BYTES));
    }

    static void eventually(ThrowingRunnable assertion) {
        await().atMost(PATIENCE).untilAsserted(assertion);
    }

    /** Waits until the page has asked the agent twice more, and so has been drawn again. */
    static void awaitUpdates() {
        String asked =
                "return performance.getEntriesByType('resource').filter(e => e.name.endsWith('pool.json')).length";
        long before = (Long) browser.executeScript(asked);
        await().atMost(PATIENCE).until(() -> (Long) browser.executeScript(asked) >= before + 2);
    }

    static void click(String selector) {
        browser.findElement(By.cssSelector(selector)).click();
    }

    /** What can be read of each label: the letters that are neither cut off nor under an ellipsis. */
    static List<String> legible(String selector) {
        return each(selector, """
                [...e.children].map(part => {
                  const box = part.getBoundingClientRect();
                  const lost = part.scrollWidth > part.clientWidth ? parseFloat(getComputedStyle(part).fontSize) : 0;
                  const [left, right] = e.dir === 'rtl' ? [box.left + lost, box.right] : [box.left, box.right - lost];
                  return part.textContent.split('').filter((_, i) => {
                    const range = new Range();
                    range.setStart(part.firstChild, i);
                    range.setEnd(part.firstChild, i + 1);
                    const letter = range.getBoundingClientRect();
                    return letter.width > 0 && letter.left >= left - 1 && letter.right <= right + 1;
                  }).join('') + (lost ? '…' : '');
                }).join('')""");
    }

    static List<Double> fontSizes(String selector) {
        return each(selector, "parseFloat(getComputedStyle(e).fontSize)").stream()
                .map(Double::valueOf)
                .toList();
    }
}
