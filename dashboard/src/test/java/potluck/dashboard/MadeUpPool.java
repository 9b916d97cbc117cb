package potluck.dashboard;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import potluck.coordinator.RecentJobs;
import potluck.coordinator.watch.OwnJobs;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.core.NodeId;
import potluck.platform.Fixtures;
import potluck.protocol.local.Bandwidth;
import potluck.protocol.local.DoctorReport;
import potluck.protocol.local.Finding;
import potluck.protocol.local.JobSummary;
import potluck.protocol.local.JobSummary.Place;
import potluck.protocol.local.NodeSummary;
import potluck.protocol.local.RankTimeline;
import potluck.protocol.local.StepView;

/** What an agent would tell its dashboard. The first node is the agent's own. */
final class MadeUpPool {
    static final String REASON = "it has 2 of 16 slots; the others are busy with earlier jobs";

    final List<NodeSummary> nodes = new CopyOnWriteArrayList<>();
    final List<JobSummary> jobs = new CopyOnWriteArrayList<>();
    final List<String> silent = new CopyOnWriteArrayList<>();
    final Map<JobId, StepView> steps = new ConcurrentHashMap<>();
    final Map<JobId, RankTimeline> timelines = new ConcurrentHashMap<>();
    final AtomicInteger looks = new AtomicInteger();
    volatile DoctorReport doctor;

    Dashboard dashboard(String name) {
        return new Dashboard(
                Fixtures.SCHEDULER,
                name,
                () -> {
                    looks.incrementAndGet();
                    return List.copyOf(nodes);
                },
                () -> new RecentJobs.Look(List.copyOf(jobs), Set.copyOf(silent)),
                () -> Optional.ofNullable(doctor),
                new OwnJobs() {
                    @Override
                    public Map<JobId, Optional<Failure>> withPages() {
                        return steps.entrySet().stream()
                                .collect(Collectors.toMap(
                                        Map.Entry::getKey,
                                        job -> Optional.ofNullable(
                                                job.getValue().deadlock())));
                    }

                    @Override
                    public List<StepView> view(JobId job) {
                        return Stream.ofNullable(steps.get(job)).toList();
                    }

                    @Override
                    public List<RankTimeline> timelines(JobId job) {
                        return Stream.ofNullable(timelines.get(job)).toList();
                    }
                });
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
                self ? null : 0.4));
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
