package potluck.coordinator.watch;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import potluck.core.ranks.RankState;
import potluck.core.ranks.RankTrace;
import potluck.platform.Json;
import potluck.protocol.local.RankTimeline;

/** The traces of one step's ranks, on one clock. It makes the file for Perfetto, and the picture for the job's page. */
final class StepTrace {
    private static final int COLUMNS = 300;
    private static final int MOST_LANES_DRAWN = 256;
    private static final double NANOS = 1e9;
    private static final double NANOS_PER_MICRO = 1e3;

    /** A stretch of one rank's time. Times are this node's nanoseconds. */
    private record Slice(String name, long start, long end, double shareInMpi, Map<String, Object> facts) {}

    private record Lane(int rank, String node, long clockError, List<Slice> slices) {}

    /** Of the Trace Event Format, whose times are microseconds. */
    private record Event(String ph, String name, double ts, double dur, int pid, int tid, Map<String, Object> args) {}

    private final StepFacts step;
    private final SourceLines lines;
    private final List<Lane> lanes = new ArrayList<>();
    private final long start;
    private final long end;

    StepTrace(StepFacts step, List<RankState> ranks, StepClocks clocks, SourceLines lines) {
        this.step = step;
        this.lines = lines;
        for (RankState rank : ranks) {
            RankTrace trace = rank.trace();
            if (trace == null || trace.start() == 0 || trace.end() <= trace.start()) continue;
            HostClock.Alignment clock = clocks.alignmentOf(step.hostOf(rank.rank()));
            lanes.add(new Lane(rank.rank(), step.nodeOf(rank.rank()).name(), clock.error(), slicesOf(trace, clock)));
        }
        start = lanes.stream()
                .flatMap(lane -> lane.slices().stream())
                .mapToLong(Slice::start)
                .min()
                .orElse(0);
        end = lanes.stream()
                .flatMap(lane -> lane.slices().stream())
                .mapToLong(Slice::end)
                .max()
                .orElse(0);
    }

    boolean isEmpty() {
        return end <= start;
    }

    /** A span that is out of order was being joined while it was read. */
    private List<Slice> slicesOf(RankTrace trace, HostClock.Alignment clock) {
        List<Slice> slices = new ArrayList<>();
        long at = trace.start();
        for (RankTrace.Span span : trace.spans()) {
            if (span.start() < at || span.end() <= span.start() || span.end() > trace.end()) continue;
            if (span.start() > at) slices.add(computing(clock.toOurs(at), clock.toOurs(span.start())));
            slices.add(inMpi(trace, span, clock));
            at = span.end();
        }
        if (trace.end() > at) slices.add(computing(clock.toOurs(at), clock.toOurs(trace.end())));
        return slices;
    }

    private static Slice computing(long start, long end) {
        return new Slice("computing", start, end, 0, Map.of());
    }

    private Slice inMpi(RankTrace trace, RankTrace.Span span, HostClock.Alignment clock) {
        RankState.Call call = span.call() >= 0 && span.call() < trace.calls().size()
                ? trace.calls().get(span.call())
                : new RankState.Call("MPI", RankState.Place.UNKNOWN);
        long from = clock.toOurs(span.start());
        long until = clock.toOurs(span.end());
        if (span.count() == 1)
            return new Slice(call.name(), from, until, 1, Map.of("where", lines.where(call.place())));
        double share = Math.max(0, Math.min(1, (double) span.nanos() / (span.end() - span.start())));
        return new Slice(
                "short calls",
                from,
                until,
                share,
                Map.of(
                        "calls",
                        span.count(),
                        "percent in MPI",
                        Math.round(100 * share),
                        "mostly",
                        call.describe(lines::where)));
    }

    private double clockErrorSeconds() {
        return lanes.stream().mapToLong(Lane::clockError).max().orElse(0) / NANOS;
    }

    void write(Path file) throws IOException {
        // Perfetto keeps thread 0 for the kernel, and takes a thread with its process's number for the main one.
        int process = step.size() + 1;
        try (OutputStream out = new BufferedOutputStream(Files.newOutputStream(file))) {
            write("{\"displayTimeUnit\":\"ms\",\"otherData\":", out);
            out.write(Json.write(Map.of("clock_error_seconds", clockErrorSeconds())));
            write(",\"traceEvents\":[\n", out);
            out.write(Json.write(new Event("M", "process_name", 0, 0, process, 0, Map.of("name", step.command()))));
            for (Lane lane : lanes) {
                int thread = lane.rank() + 1;
                add(
                        new Event(
                                "M",
                                "thread_name",
                                0,
                                0,
                                process,
                                thread,
                                Map.of("name", "rank " + lane.rank() + " on " + lane.node())),
                        out);
                for (Slice slice : lane.slices())
                    add(
                            new Event(
                                    "X",
                                    slice.name(),
                                    (slice.start() - start) / NANOS_PER_MICRO,
                                    // Rounding must not make it reach into the next, which would hide that one.
                                    Math.max(0, slice.end() - slice.start() - 2) / NANOS_PER_MICRO,
                                    process,
                                    thread,
                                    slice.facts()),
                            out);
            }
            write("\n]}\n", out);
        }
    }

    private static void write(String text, OutputStream out) throws IOException {
        out.write(text.getBytes(StandardCharsets.UTF_8));
    }

    private static void add(Event event, OutputStream out) throws IOException {
        write(",\n", out);
        out.write(Json.write(event));
    }

    RankTimeline timeline() {
        return new RankTimeline(
                step.number(),
                step.task(),
                step.command(),
                (end - start) / NANOS,
                clockErrorSeconds(),
                lanes.stream()
                        .limit(MOST_LANES_DRAWN)
                        .map(lane -> new RankTimeline.Lane(lane.rank(), lane.node(), columnsOf(lane)))
                        .toList());
    }

    private List<Integer> columnsOf(Lane lane) {
        double[] covered = new double[COLUMNS];
        double[] inMpi = new double[COLUMNS];
        double width = (double) (end - start) / COLUMNS;
        for (Slice slice : lane.slices()) {
            double from = (slice.start() - start) / width;
            double until = (slice.end() - start) / width;
            for (int column = Math.max(0, (int) from); column < until && column < COLUMNS; column++) {
                double part = Math.min(until, column + 1.0) - Math.max(from, column);
                covered[column] += part;
                inMpi[column] += part * slice.shareInMpi();
            }
        }
        return IntStream.range(0, COLUMNS)
                .mapToObj(column -> covered[column] <= 0 ? -1 : (int) Math.round(100 * inMpi[column] / covered[column]))
                .toList();
    }
}
