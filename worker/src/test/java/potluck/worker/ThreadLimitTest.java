package potluck.worker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import potluck.core.Failure;
import potluck.core.allocation.StepReport;
import potluck.node.process.JobProcesses;
import potluck.node.process.NodeStep;
import potluck.platform.Fixtures;
import potluck.platform.host.Cores;
import potluck.platform.host.Machine;
import potluck.platform.settings.SettingsFile;

class ThreadLimitTest {
    @TempDir
    Path temp;

    private ResourceLimiter limiter;

    @BeforeEach
    void limitTo64Threads() {
        SettingsFile settings = SettingsFile.read(temp.resolve("settings.toml"));
        settings.apply(Map.of("processes", List.of("16")));
        limiter = new ResourceLimiter(
                Fixtures.SCHEDULER, settings.settings(), Machine.ofThisProcess(Cores.ofThisProcess()));
    }

    @Test
    @SuppressWarnings("try") // The watch only has to be open.
    void aJobAtTheLimitIsToldSo() throws Exception {
        Process threads = new ProcessBuilder("python3", "-c", """
                import sys, threading
                for i in range(63): threading.Thread(target=threading.Event().wait, daemon=True).start()
                sys.stdin.read()
                """).start();
        JobProcesses job = (JobProcesses) Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {JobProcesses.class},
                (proxy, method, arguments) -> List.of(threads.pid()));
        CompletableFuture<Failure> excess = new CompletableFuture<>();
        try (ResourceLimiter.Watch watch = limiter.watch(job, List.of(temp), 0, true, excess::complete)) {
            assertThat(excess.get(20, SECONDS).render()).contains("limit on threads", "64 threads", "--processes");
        } finally {
            threads.destroyForcibly();
        }
    }

    @Test
    void aRankThatGetsNoThreadIsToldOfTheLimitOnce() throws IOException {
        StringBuilder heard = new StringBuilder();
        NodeStep.Listener listener = limiter.explainingThreadLimit(new NodeStep.Listener() {
            @Override
            public void output(int rank, boolean stderr, byte[] bytes, int length) {
                if (stderr) heard.append(new String(bytes, 0, length, UTF_8));
            }

            @Override
            public void report(StepReport report) {}
        });
        String complaint = "libgomp: Thread creation failed: Resource temporarily unavailable";
        byte[] bytes = (complaint + "\n").getBytes(UTF_8);
        listener.output(0, false, bytes, bytes.length);
        listener.output(1, true, bytes, bytes.length);
        listener.output(2, true, bytes, bytes.length);

        List<String> lines = heard.toString().lines().toList();
        assertThat(lines).hasSize(3).startsWith(complaint).endsWith(complaint);
        assertThat(lines.get(1)).startsWith("potluck: rank 1 ").contains("64 threads");
    }
}
