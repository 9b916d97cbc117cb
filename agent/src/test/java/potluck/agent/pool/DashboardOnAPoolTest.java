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
import java.util.Map;
import org.awaitility.Awaitility;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import potluck.coordinator.watch.JobView;
import potluck.core.array.TaskCounts;
import potluck.platform.Json;
import potluck.platform.Quietly;
import potluck.platform.host.Commands;
import potluck.platform.host.SystemFiles;
import potluck.protocol.local.DoctorReport;
import potluck.protocol.local.Finding;
import potluck.protocol.local.PolicySummary;
import potluck.protocol.local.Profile;
import potluck.protocol.local.RankSummary;
import potluck.protocol.local.Request;
import potluck.protocol.local.StepView;

/** What the teacher's dashboard learns from real agents. */
class DashboardOnAPoolTest extends OnAPool {
    record ShownJob(
            String state,
            String command,
            @Nullable Integer exitCode,
            @Nullable Long started,
            boolean silent,
            @Nullable Integer mark,
            @Nullable String access) {}

    record View(
            boolean closed, List<ShownJob> jobs, @Nullable DoctorReport doctor) {}

    private static final String INSTALLATION = "potluck.installation";
    private static final String USUAL_INSTALLATION = System.getProperty(INSTALLATION);

    private PoolNode teacher;
    private URI address;

    @BeforeEach
    void openDashboard() throws IOException {
        teacher = pool.add("teacher", 0);
        lookFrom(teacher);
    }

    private <T> T read(String name, Class<T> type) throws IOException {
        try (InputStream in =
                address.resolve(name).toURL().openConnection(Proxy.NO_PROXY).getInputStream()) {
            return Json.read(in.readAllBytes(), type);
        }
    }

    private View view() throws IOException {
        return read("pool.json", View.class);
    }

    private List<JobView> pages(String job) throws IOException {
        return List.of(read("job.json?job=" + job, JobView[].class));
    }

    private JobView page(String job) throws IOException {
        List<JobView> pages = pages(job);
        assertThat(pages).hasSize(1);
        return pages.get(0);
    }

    private List<String> statesOfRanks(String job) throws IOException {
        StepView step = page(job).step();
        return step == null
                ? List.of()
                : step.ranks().stream().map(RankSummary::state).toList();
    }

    private void lookFrom(PoolNode node) {
        address = URI.create(node.call(new Request.OpenDashboard(0), String.class));
    }

    @Test
    void anEndedJobKeepsItsOutcomeAndItsRanksAlsoAfterARestart() throws IOException {
        PoolNode ash = pool.add("ash", 2);
        lookFrom(ash);
        view();
        String done = ash.detach("-n 2", "true");
        ash.await(done);
        String failed = ash.detach("-n 2", "[ $POTLUCK_RANK = 0 ] || exit 3; exec sleep 200");
        ash.await(failed);
        ash.stop();
        ash.restart();
        lookFrom(ash);

        assertThat(statesOfRanks(done)).containsExactly("exited", "exited");
        assertThat(statesOfRanks(failed)).containsExactly("computing", "failed");
        assertThat(page(failed).runningSteps()).isZero();
        assertThat(page(failed).summary().failure().problem()).contains("status 3");
        assertThat(view().jobs()).extracting(ShownJob::access).containsExactly("OWN", "OWN");
    }

    /** That of other unit tests lacks the observer's sources. This one is no temporary directory, since its paths are remembered. */
    private static void useAnInstallationWithTheObserver() throws IOException {
        Path root = Path.of("target/with-observer").toAbsolutePath();
        Quietly.deleteTree(root);
        Path libexec = Files.createDirectories(root.resolve("libexec"));
        for (Path file : SystemFiles.list(Path.of(USUAL_INSTALLATION, "libexec")))
            Files.createSymbolicLink(libexec.resolve(file.getFileName()), file);
        Files.createSymbolicLink(
                libexec.resolve("observer"), Path.of("../native/observer").toRealPath());
        System.setProperty(INSTALLATION, root.toString());
    }

    @AfterEach
    void useTheUsualInstallation() {
        System.setProperty(INSTALLATION, USUAL_INSTALLATION);
    }

    @Test
    void aShownJobsDeadlockAndLastMessagesReachTheTeacher() throws IOException {
        useAnInstallationWithTheObserver();
        PoolNode student = pool.add("student-pc-01", 2);
        Path source = Files.writeString(student.directory.resolve("tags.c"), """
                #include <mpi.h>
                int main(int argc, char **argv) {
                    int rank, value = 0;
                    MPI_Init(&argc, &argv);
                    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
                    if (rank == 0) MPI_Send(&value, 1, MPI_INT, 1, 5, MPI_COMM_WORLD);
                    else MPI_Recv(&value, 1, MPI_INT, 0, argc > 1 ? 6 : 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
                    MPI_Barrier(MPI_COMM_WORLD);
                    return MPI_Finalize();
                }
                """);
        String program = student.directory.resolve("tags").toString();
        Commands.Result built =
                Commands.run(List.of("mpicc.openmpi", "-g", source.toString(), "-o", program), Map.of());
        assertThat(built.succeeded()).as(built.output()).isTrue();
        // This program needs no launcher, which would not know a made-up host as its own.
        student.variables.putAll(
                Map.of("PATH", System.getenv("PATH"), "OMPI_MCA_pml", "ob1", "OMPI_MCA_btl", "self,vader"));
        String stuck = student.start(List.of("--detach", "-n", "2", program, "wrong"))
                .exits(0)
                .lines()
                .get(0);
        eventually(() -> assertThat(view().jobs()).extracting(ShownJob::state).containsExactly("running"));
        assertThat(pages(stuck)).isEmpty();

        student.call(new Request.ShowJob(stuck, null, false), String.class);
        eventually(() -> assertThat(page(stuck).step()).isNotNull());
        assertThat(page(stuck).step().notices()).noneMatch(notice -> notice.contains("not observed"));
        eventually(() ->
                assertThat(read("deadlocks.json", Object.class).toString()).contains(stuck, "sent tag 5"));
        student.cancel(stuck);
        eventually(() -> assertThat(page(stuck).summary().state()).isEqualTo("cancelled"));
        assertThat(page(stuck).step().deadlock()).isNotNull();
        assertThat(page(stuck).step().ranks()).extracting(RankSummary::where).containsExactly("tags.c:8", "tags.c:7");
        student.call(new Request.ShowJob(stuck, null, true), String.class);
        assertThat(pages(stuck)).isEmpty();

        String done = student.start(List.of("--detach", "-n", "2", program))
                .exits(0)
                .lines()
                .get(0);
        student.await(done);
        student.call(new Request.ShowJob(done, null, false), String.class);
        eventually(() -> assertThat(statesOfRanks(done)).containsExactly("exited", "exited"));
        assertThat(page(done).step().profile().traffic()).containsExactly(new Profile.Traffic(0, 1, 4, 1));
    }

    @Test
    void aScriptBetweenStepsHasItsLastStepAndNoRankOfItsOwn() throws IOException {
        PoolNode ash = pool.add("ash", 3);
        lookFrom(ash);
        view();
        ash.batch("-n 3 -J melt", "srun /bin/sh -c true; exec sleep 200").exits(0);
        String job = ash.jobs().get(0).id().value();

        eventually(() -> assertThat(page(job).runningSteps() + " " + statesOfRanks(job))
                .isEqualTo("0 [exited, exited, exited]"));
        assertThat(page(job))
                .extracting(
                        JobView::scriptRuns,
                        page -> page.summary().n(),
                        page -> page.summary().name())
                .containsExactly(true, 3, "melt");
        assertThat(ash.call(new Request.ListRanks(job, false), StepView[].class)[0].notices())
                .containsExactly("this is the job's script, which has no step running now");
    }

    @Test
    void failedTasksAreNamedWhileTheArrayRunsAndCancelledOnesAreNot() throws IOException {
        PoolNode ash = pool.add("ash", 1);
        lookFrom(ash);
        String tasks = "case $POTLUCK_TASK in 2) exit 3;; 4) exec sleep 200;; esac";
        for (boolean isScript : List.of(false, true)) {
            if (isScript)
                ash.batch("-n 1 --array 1-4", "srun /bin/sh -c 'exit 5'; " + tasks)
                        .exits(0);
            else ash.detach("--array 1-4", tasks);
            String job = ash.jobs().get(isScript ? 1 : 0).id().value();
            eventually(() -> assertThat(page(job).summary().tasks()).isEqualTo(new TaskCounts(4, 0, 1, 0, 2, 1)));
            assertThat(page(job).failedTasks())
                    .extracting(JobView.FailedTask::task)
                    .containsExactly(2);
            ash.cancel(job);
            ash.await(job);
            assertThat(page(job).failedTasks()).singleElement().asString().contains("task=2", "status 3");
        }
    }

    @Test
    void aStudentsJobHasItsTrueAgeAndOneColourThoughItRunsAgain() throws IOException {
        PoolNode student = pool.add("student-pc-01", 1);
        String job = student.detach("-n 1", STAY);
        eventually(() -> assertThat(student.why(job).state()).isEqualTo("running"));
        long started = student.why(job).started();
        Awaitility.await().until(() -> System.currentTimeMillis() > started + 2000);
        ShownJob first = view().jobs().get(0);
        assertThat(first.started()).isBetween(started - 1500, started + 1500);

        student.stop();
        student.restart();
        eventually(() -> {
            ShownJob now = view().jobs().get(0);
            assertThat(now.state()).isEqualTo("running");
            assertThat(now.started()).isGreaterThan(first.started());
            assertThat(now.mark()).isEqualTo(first.mark());
        });
    }

    @Test
    void aClosedPoolShowsOnEveryNode() throws IOException {
        lookFrom(pool.add("student-pc-01", 1));
        assertThat(view().closed()).isFalse();
        teacher.call(new Request.SetPolicy(null, null, null, null, true, null), PolicySummary.class);
        eventually(() -> assertThat(view().closed()).isTrue());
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
