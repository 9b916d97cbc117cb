package potluck.agent.pool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static potluck.agent.pool.TestPool.eventually;

import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.awaitility.Awaitility;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import potluck.platform.Json;
import potluck.protocol.local.DoctorReport;
import potluck.protocol.local.Finding;
import potluck.protocol.local.Request;

/** What the teacher's dashboard learns from real agents. */
class DashboardOnAPoolTest extends OnAPool {
    record ShownJob(
            String state,
            String command,
            @Nullable Integer exitCode,
            @Nullable Long started,
            boolean silent) {}

    record View(List<ShownJob> jobs, @Nullable DoctorReport doctor) {}

    private PoolNode teacher;
    private URI address;

    @BeforeEach
    void openDashboard() throws IOException {
        teacher = pool.add("teacher", 0);
        address = URI.create(teacher.call(new Request.OpenDashboard(0), String.class) + "pool.json");
    }

    private View view() throws IOException {
        try (InputStream in = address.toURL().openConnection(Proxy.NO_PROXY).getInputStream()) {
            return Json.read(in.readAllBytes(), View.class);
        }
    }

    @Test
    void studentsJobsShowTheirOutcomesThoughNoLookSawThemRun() throws IOException {
        PoolNode student = pool.add("student-pc-01", 1);
        assertThat(view().jobs()).isEmpty();
        student.run("-n 1", "true");
        student.start("-n 1", "exit 3").exits(3);
        String running = student.detach("-n 1", STAY);
        eventually(() -> assertThat(student.why(running).state()).isEqualTo("running"));
        student.cancel(running);
        student.cancel(student.detach("-n 5", "true"));

        eventually(() -> assertThat(view().jobs())
                .extracting(ShownJob::state, job -> job.started() != null)
                .containsExactly(
                        tuple("done", true),
                        tuple("failed", true),
                        tuple("cancelled", true),
                        tuple("cancelled", false)));
        assertThat(view().jobs().get(1).exitCode()).isEqualTo(3);
    }

    @Test
    void jobOfANodeThatIsSilentForFiveSecondsGoesOn() throws IOException {
        PoolNode student = pool.add("student-pc-01", 1);
        student.start("-n 1", STAY).prints("up\n");
        assertThat(view().jobs()).extracting(ShownJob::state).containsExactly("running");

        student.host.unplug();
        Awaitility.await()
                .pollInSameThread()
                .during(Duration.ofSeconds(5))
                .atMost(Duration.ofSeconds(20))
                .until(() -> view().jobs().get(0).state().equals("running"));
        assertThat(view().jobs().get(0).silent()).isTrue();
        student.host.plug();
        eventually(() -> assertThat(view().jobs())
                .extracting(ShownJob::state, ShownJob::silent)
                .containsExactly(tuple("running", false)));
    }

    @Test
    void longPathKeepsTheProgramsName() throws IOException {
        PoolNode student = pool.add("student-pc-01", 1);
        Path folder = Files.createDirectories(student.directory.resolve("coursework/".repeat(12)));
        Path program = Files.writeString(folder.resolve("heat"), "#!/bin/sh\n");
        assertThat(program.toFile().setExecutable(true)).isTrue();
        student.start(List.of("-n", "1", program.toString())).exits(0);

        assertThat(view().jobs().get(0).command()).endsWith("/heat").hasSize(120);
    }

    @Test
    void plainDoctorKeepsTheFindingsOfTheLastMeasurement() throws IOException {
        teacher.call(new Request.Examine("", true, false), DoctorReport.class);
        DoctorReport plain = teacher.call(new Request.Examine("", false, false), DoctorReport.class);

        assertThat(plain.findings()).extracting(Finding::check).doesNotContain("bandwidth");
        assertThat(view().doctor().findings())
                .extracting(Finding::check, Finding::status)
                .containsOnlyOnce(tuple("bandwidth", "warning"));
    }
}
