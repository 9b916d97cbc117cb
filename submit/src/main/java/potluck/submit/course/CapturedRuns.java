package potluck.submit.course;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import potluck.platform.Digests;
import potluck.platform.state.Home;
import potluck.platform.time.Threads;
import potluck.protocol.local.JobSummary;

/** Runs {@code potluck run} with its streams in files. Any thread may use it. */
public final class CapturedRuns {
    private static final long GLANCE_MILLIS = 50;
    private static final int GLANCES_BEFORE_TELLING = 60;
    private static final int MOST_READ_BYTES = 16 << 20;

    /** {@code in} is null for no input. */
    record Streams(@Nullable Path in, Path out, Path err) {
        static Streams at(Path directory, String name, @Nullable Path in) {
            return new Streams(in, directory.resolve(name + ".out"), directory.resolve(name + ".err"));
        }
    }

    /** {@code job} is null if none was made. {@code stoppedFor} is null unless it was ended from here. */
    record Ended<T>(
            int status, @Nullable JobSummary job, @Nullable T stoppedFor) {
        /** From when it had its slots. */
        double seconds() {
            return job == null || job.started() == null || job.ended() == null
                    ? 0
                    : (job.ended() - job.started()) / 1000.0;
        }
    }

    private final String prefix;
    private final Function<String, Optional<JobSummary>> jobNamed;
    private final Consumer<String> tell;
    private final AtomicInteger count = new AtomicInteger();
    private volatile String lastReason = "";

    /** Jobs' names begin with {@code purpose}. {@code tell} hears why one waits for long. */
    public CapturedRuns(String purpose, Function<String, Optional<JobSummary>> jobNamed, Consumer<String> tell) {
        prefix = purpose + "-" + Digests.randomHex(2) + "-";
        this.jobNamed = jobNamed;
        this.tell = tell;
        Threads.atExit("end the jobs", () -> ProcessHandle.current().children().forEach(ProcessHandle::destroy));
    }

    /** Now and then it asks {@code whyStop}, and ends the job at the first reason. */
    <T> Ended<T> run(List<String> words, Path directory, Streams streams, Supplier<Optional<T>> whyStop)
            throws IOException, InterruptedException {
        String name = prefix + count.incrementAndGet();
        List<String> command = new ArrayList<>(
                List.of(Home.installation().resolve("bin/potluck").toString(), "run", "--name", name));
        command.addAll(words);
        ProcessBuilder builder = new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectInput(
                        streams.in() == null
                                ? new File("/dev/null")
                                : streams.in().toFile())
                .redirectOutput(streams.out().toFile())
                .redirectError(streams.err().toFile());
        restoreLocale(builder.environment());
        Process process = builder.start();
        Optional<T> reason = Optional.empty();
        for (int glances = 1; !process.waitFor(GLANCE_MILLIS, TimeUnit.MILLISECONDS); glances++) {
            if (glances % GLANCES_BEFORE_TELLING == 0) jobNamed.apply(name).ifPresent(this::tellIfWaiting);
            if (reason.isPresent()) continue;
            reason = whyStop.get();
            if (reason.isPresent()) process.destroy();
        }
        return new Ended<>(
                process.exitValue(),
                jobNamed.apply(name).orElse(null),
                reason.or(whyStop).orElse(null));
    }

    /** The launcher has changed it for the JVM's sake. */
    private static void restoreLocale(Map<String, String> environment) {
        String users = environment.remove("POTLUCK_USERS_LC_ALL");
        if (users == null || users.isEmpty()) environment.remove("LC_ALL");
        else environment.put("LC_ALL", users);
    }

    private void tellIfWaiting(JobSummary job) {
        String reason = job.reason();
        if (reason == null || !job.state().equals("waiting") || reason.equals(lastReason)) return;
        lastReason = reason;
        tell.accept("potluck: waiting: job " + job.id() + " " + reason);
    }

    static String textOf(Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            return new String(in.readNBytes(MOST_READ_BYTES), UTF_8);
        }
    }
}
