package potluck.dashboard;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import potluck.coordinator.RecentJobs;
import potluck.coordinator.watch.JobView;
import potluck.coordinator.watch.OwnJobs;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.core.NodeId;
import potluck.core.allocation.Outcome;
import potluck.core.array.TaskCounts;
import potluck.mesh.identity.Policy;
import potluck.platform.Fixtures;
import potluck.protocol.local.Bandwidth;
import potluck.protocol.local.DoctorReport;
import potluck.protocol.local.Finding;
import potluck.protocol.local.JobSummary;
import potluck.protocol.local.JobSummary.Place;
import potluck.protocol.local.NodeSummary;
import potluck.protocol.local.Profile;
import potluck.protocol.local.RankSummary;
import potluck.protocol.local.RankTimeline;
import potluck.protocol.local.StepView;
import potluck.protocol.spec.Image;

/** What an agent would tell its dashboard. The first node is the agent's own. */
final class MadeUpPool {
    static final String REASON = "it has 2 of 16 slots; the others are busy with earlier jobs";
    static final Failure DEADLOCK = Failure.cannot(
            "deadlock: a message was sent with one tag, and is awaited with another",
            "rank 1 waits in MPI_Recv at ring.c:31 for a message from rank 0 with tag 6, but rank 0 sent tag 5\n"
                    + "ranks 0,2 wait in MPI_Barrier at ring.c:40 for rank 1",
            "give the send and the receive the same tag, or receive with MPI_ANY_TAG");

    final List<NodeSummary> nodes = new CopyOnWriteArrayList<>();
    final List<JobSummary> jobs = new CopyOnWriteArrayList<>();
    final List<String> silent = new CopyOnWriteArrayList<>();
    final Map<JobId, StepView> steps = new ConcurrentHashMap<>();
    final Map<JobId, RankTimeline> timelines = new ConcurrentHashMap<>();
    final Map<JobId, List<JobView.FailedTask>> failedTasks = new ConcurrentHashMap<>();
    final Set<JobId> shown = ConcurrentHashMap.newKeySet();
    final Set<JobId> scripts = ConcurrentHashMap.newKeySet();
    final AtomicInteger looks = new AtomicInteger();
    volatile DoctorReport doctor;
    volatile Policy policy = Policy.NONE;
    volatile CompletableFuture<Boolean> peersAnswer = CompletableFuture.completedFuture(true);

    private final Map<JobId, StepView> lastSteps = new ConcurrentHashMap<>();

    Dashboard dashboard(String name) {
        return new Dashboard(
                Fixtures.SCHEDULER,
                name,
                () -> policy,
                () -> {
                    looks.incrementAndGet();
                    return List.copyOf(nodes);
                },
                () -> new RecentJobs.Look(List.copyOf(jobs), Set.copyOf(silent), own(), Set.copyOf(shown)),
                () -> Optional.ofNullable(doctor),
                new Insight());
    }

    private Set<JobId> own() {
        return jobs.stream()
                .filter(job -> job.submitter().equals(nodes.get(0).name()))
                .map(JobSummary::id)
                .collect(Collectors.toSet());
    }

    private final class Insight implements OwnJobs {
        @Override
        public void pageIsOpen() {
            // Every step here leaves its figures.
        }

        @Override
        public Optional<Failure> deadlock(JobId job) {
            if (shown.contains(job)) peersAnswer.join();
            return Optional.ofNullable(steps.get(job)).map(StepView::deadlock);
        }

        @Override
        public Optional<JobView> view(JobId id) {
            StepView running = steps.get(id);
            return jobs.stream()
                    .filter(job -> job.id().equals(id) && (own().contains(id) || shown.contains(id)))
                    .findFirst()
                    .map(job -> new JobView(
                            job,
                            running != null ? running : lastSteps.get(id),
                            running == null ? 0 : 1,
                            scripts.contains(id),
                            failedTasks.getOrDefault(id, List.of())));
        }

        @Override
        public List<RankTimeline> timelines(JobId job) {
            return Stream.ofNullable(timelines.get(job)).toList();
        }
    }

    void change(String id, UnaryOperator<JobSummary> change) {
        jobs.replaceAll(job -> job.id().value().equals(id) ? change.apply(job) : job);
    }

    void end(JobId id, Outcome outcome) {
        endStep(id, outcome);
        change(id.value(), job -> job.ended(outcome, System.currentTimeMillis()));
    }

    /** A step that fails does so in rank 0. */
    void endStep(JobId id, Outcome outcome) {
        StepView step = steps.get(id);
        List<RankSummary> ranks = step.ranks().stream()
                .map(rank -> outcome.status() == 0
                        ? outsideMpi(rank.rank(), "exited")
                        : outcome.state().equals("failed") && rank.rank() == 0 ? outsideMpi(0, "failed") : rank)
                .toList();
        lastSteps.put(id, new StepView(0, null, step.command(), ranks, step.deadlock(), List.of(), step.profile()));
        steps.remove(id);
    }

    private static RankSummary outsideMpi(int rank, String state) {
        return new RankSummary(0, null, rank, student(rank / 4 + 1), state, null, null, null, null, 0, null, null);
    }

    /** A ring with four ranks on each node, of which the last computes. {@code text} is its command and its line. */
    static StepView step(int size, String text, Failure deadlock) {
        List<RankSummary> ranks = IntStream.range(0, size)
                .mapToObj(rank -> rank % 4 == 3
                        ? outsideMpi(rank, "computing")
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
        List<Profile.Rank> totals = ranks.stream()
                .map(rank -> new Profile.Rank(rank.rank(), rank.node(), "direct", 3, 1, 0, 0, 0))
                .toList();
        List<Profile.Traffic> ring = IntStream.range(0, size)
                .mapToObj(rank -> new Profile.Traffic(rank, (rank + 1) % size, (rank + 1) * 300L * 1024, 1))
                .toList();
        return new StepView(
                0, null, text, ranks, deadlock, List.of(), new Profile(0, null, text, totals, List.of(), ring, null));
    }

    static Image offer(String name, String arch, String node) {
        return new Image("0".repeat(24), name, arch, "", Map.of(), new NodeId(node));
    }

    static JobSummary named(JobSummary job, String name, TaskCounts tasks) {
        return copy(job, name, job.attempt(), tasks);
    }

    static JobSummary again(JobSummary job) {
        return copy(job, job.name(), job.attempt() + 1, job.tasks());
    }

    private static JobSummary copy(JobSummary job, String name, int attempt, TaskCounts tasks) {
        return new JobSummary(
                job.id(),
                job.state(),
                job.n(),
                job.submitter(),
                job.user(),
                job.command(),
                job.exitCode(),
                job.hostfile(),
                job.nodes(),
                job.network(),
                job.reason(),
                job.failure(),
                job.submitted(),
                job.started(),
                job.ended(),
                name,
                attempt,
                tasks);
    }

    void addNode(String name, String state, int slots, int free) {
        NodeId id = new NodeId("n" + nodes.size());
        boolean self = nodes.isEmpty();
        nodes.add(new NodeSummary(
                name,
                id,
                "192.0.2.1",
                7800,
                state,
                slots,
                free,
                "x86_64",
                true,
                List.of(),
                0,
                self,
                self,
                true,
                self ? "self" : "direct",
                null,
                self ? null : 0.4,
                List.of()));
    }

    static JobSummary waiting(String id, String submitter, String command, String reason) {
        return new JobSummary(
                new JobId(id),
                "waiting",
                16,
                submitter,
                "ada",
                command,
                null,
                null,
                List.of(),
                null,
                reason,
                null,
                System.currentTimeMillis(),
                null,
                null,
                null,
                0,
                null);
    }

    static JobSummary running(String id, String submitter, String command, long started, List<Place> places) {
        int ranks = places.stream().mapToInt(Place::slots).sum();
        return new JobSummary(
                new JobId(id),
                "running",
                ranks,
                submitter,
                "ada",
                command,
                null,
                null,
                places,
                "direct",
                null,
                null,
                started,
                started,
                null,
                null,
                0,
                null);
    }

    static JobSummary finished(String id, String submitter, int status, long started, long ended) {
        String state = status == 0 ? "done" : "failed";
        return new JobSummary(
                new JobId(id),
                state,
                4,
                submitter,
                "ada",
                "./pi",
                status,
                null,
                List.of(),
                "direct",
                null,
                null,
                started,
                started,
                ended,
                null,
                0,
                null);
    }

    static String student(int number) {
        return "student-pc-%02d".formatted(number);
    }

    /** 24 nodes of 4 slots. The last two are paused, and the first six run a job each. */
    static MadeUpPool classroom() {
        MadeUpPool pool = new MadeUpPool();
        for (int i = 1; i <= 24; i++) pool.addNode(student(i), i > 22 ? "paused" : "ready", 4, i <= 6 ? 0 : 4);
        for (int i = 1; i <= 6; i++)
            pool.jobs.add(running(
                    "r" + i,
                    student(i),
                    "./heat",
                    System.currentTimeMillis(),
                    List.of(new Place(student(i), 4, "staged"))));
        return pool;
    }

    /** 24 nodes with more jobs than a screen holds. The first node's are the newest: an array, a deadlock and one that waits. */
    static MadeUpPool lecture() {
        MadeUpPool pool = new MadeUpPool();
        long now = System.currentTimeMillis();
        for (int i = 1; i <= 24; i++) pool.addNode(student(i), i > 22 ? "paused" : "ready", 4, i <= 20 ? 0 : 4);
        List<String> programs =
                List.of("./heat", "./pi", "./matrix_multiply_blocked_v1", "./matrix_multiply_blocked_v2");
        for (int i = 3; i <= 20; i++)
            pool.jobs.add(running(
                    "r" + i,
                    student(i),
                    programs.get(i % 4),
                    now - 200_000 + 8000L * i,
                    List.of(new Place(student(i), 4, "staged"))));
        pool.jobs.add(named(
                running("sweep", student(1), "./simulate", now - 30_000, List.of(new Place(student(2), 4, "staged"))),
                "sweep",
                new TaskCounts(200, 77, 1, 0, 120, 2)));
        pool.failedTasks.put(
                new JobId("sweep"),
                Stream.of(7, 31)
                        .map(task -> new JobView.FailedTask(task, "rank 0 exited with status 3"))
                        .toList());
        pool.jobs.add(running("ring", student(1), "./ring", now - 20_000, List.of(new Place(student(1), 4, "local"))));
        pool.steps.put(new JobId("ring"), step(4, "./ring", DEADLOCK));
        for (int i = 21; i <= 24; i++) pool.jobs.add(waiting("w" + i, student(i), "./heat", REASON));
        pool.jobs.add(waiting("plot", student(1), "./plot", "is to start when job sweep succeeds"));
        for (int i = 1; i <= 8; i++)
            pool.jobs.add(finished("f" + i, student(i), i % 4 / 3, now - 230_000, now - 60_000 + 5000L * i));
        pool.policy = Policy.NONE.withClosed(true).offering(List.of(offer("course", "x86_64", "n0")));
        return pool;
    }

    /** Every node runs a job on all but two slots, of which one is held, except that each eleventh is paused. */
    static MadeUpPool busy(int size) {
        MadeUpPool pool = new MadeUpPool();
        long now = System.currentTimeMillis();
        List<String> names =
                IntStream.rangeClosed(1, size).mapToObj(i -> "lab-" + i).toList();
        List<String> programs = List.of("./heat", "bin/mandelbrot", "./pi", "python3", "./samplesort");
        List<Place> places = new ArrayList<>();
        for (int i = 0; i < size; i++) {
            int slots = i % 3 == 1 ? 8 : 4;
            boolean paused = i % 11 == 10;
            pool.addNode(names.get(i), paused ? "paused" : "ready", slots, paused ? slots : 1);
            if (!paused) places.add(new Place(names.get(i), slots - 2, "staged"));
            if (places.size() > size / 12 || (i == size - 1 && !places.isEmpty())) {
                pool.jobs.add(running(
                        "r" + i,
                        names.get(i % 2 * i),
                        programs.get(i % 5),
                        now - 20_000 - 900L * i,
                        List.copyOf(places)));
                places.clear();
            }
        }
        for (int i = 0; i <= size / 5; i++) pool.jobs.add(waiting("w" + i, names.get(i), programs.get(i % 5), REASON));
        for (int i = 0; i < 8; i++)
            pool.jobs.add(finished(
                    "f" + i, names.get(0), i % 4 / 3, now - 230_000 + 19_000L * i, now - 190_000 + 20_000L * i));
        List<List<Double>> rates = IntStream.range(0, size)
                .mapToObj(from -> IntStream.range(0, size)
                        .mapToObj(to -> from == to ? 0 : from == 2 ? 94.0 : 941.0)
                        .toList())
                .toList();
        Finding slow = new Finding(
                "bandwidth",
                "warning",
                List.of(names.get(2)),
                "it sends at 94 Mbit/s, a tenth of the others' rate",
                "check its cable, or leave it out with --exclude");
        pool.doctor = new DoctorReport(List.of(slow), new Bandwidth(names, rates), now - 300_000);
        return pool;
    }
}
