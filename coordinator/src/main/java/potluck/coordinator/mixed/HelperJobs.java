package potluck.coordinator.mixed;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.Job;
import potluck.coordinator.Jobs;
import potluck.coordinator.output.Caller;
import potluck.core.ExitStatus;
import potluck.core.Text;
import potluck.core.allocation.Outcome;
import potluck.core.allocation.Work;
import potluck.core.reservation.ResourceVector;
import potluck.platform.Causes;
import potluck.platform.RawPaths;
import potluck.platform.host.Commands;
import potluck.protocol.FrameStream;
import potluck.protocol.local.JobSummary;
import potluck.protocol.process.ProcessSpec;
import potluck.protocol.spec.JobSpec;
import potluck.protocol.spec.OtherKind;

/** Runs compilers for one job on nodes of its other kind. They wait for a slot as that job would, and within its limits. */
final class HelperJobs {
    private final Jobs jobs;
    private final JobSpec spec;
    private final OtherKind kind;
    private final List<Path> sources;
    private final MixedJobs.Command command;

    /** They may read {@code sources}, and what {@code spec} gives. */
    HelperJobs(Jobs jobs, JobSpec spec, OtherKind kind, List<Path> sources, MixedJobs.Command command) {
        this.jobs = jobs;
        this.spec = spec;
        this.kind = kind;
        this.sources = sources;
        this.command = command;
    }

    /** Fails if the process has not run to its end. What it prints is passed on as it comes if it {@code isShown}. */
    Commands.Result run(ProcessSpec process, @Nullable Path writable, boolean isShown) {
        ByteArrayOutputStream said = new ByteArrayOutputStream();
        Caller caller =
                isShown ? command.newCaller() : new Caller(new FrameStream(InputStream.nullInputStream(), said));
        try {
            Job job = jobs.submit(specOf(process, writable), caller, null).job();
            if (!command.await(job.ended(), () -> sayIfWaiting(job))) {
                caller.leave();
                job.stop(Outcome.cancelled("it was interrupted"));
            }
            JobSummary ended = job.ended().join();
            int status = Objects.requireNonNull(ended.exitCode());
            if (ended.failure() != null && (status == ExitStatus.TRY_AGAIN || status >= ExitStatus.CANNOT))
                throw ended.failure().exception();
            return new Commands.Result(status, textOf(said.toByteArray()));
        } catch (IOException e) {
            throw Causes.asFailure("cannot build for " + kind.image().arch(), e).exception();
        }
    }

    private void sayIfWaiting(Job job) {
        String reason = job.summary().reason();
        if (reason != null && !spec.streams().quiet())
            command.say("waiting to build for " + kind.image().arch() + ": " + reason);
    }

    private static String textOf(byte[] frames) throws IOException {
        InputStream in = new ByteArrayInputStream(frames);
        FrameStream stream = new FrameStream(in, OutputStream.nullOutputStream());
        StringBuilder text = new StringBuilder();
        try {
            while (true) text.append(stream.read().text());
        } catch (EOFException e) {
            return text.toString().strip();
        }
    }

    private JobSpec specOf(ProcessSpec process, @Nullable Path writable) {
        JobSpec.Origin origin = spec.origin();
        Path directory = RawPaths.of(process.directory());
        boolean isAtJob = directory.equals(origin.directory());
        List<String> written = Stream.ofNullable(writable).map(RawPaths::text).toList();
        List<String> read = Stream.of(
                        written.stream(), sources.stream().map(RawPaths::text), spec.files().inputs().stream())
                .limit(isAtJob ? Long.MAX_VALUE : 1)
                .flatMap(paths -> paths)
                .toList();
        JobSpec.Nodes nodes = spec.nodes();
        return new JobSpec(
                JobSpec.VERSION,
                new JobSpec.Origin(
                        directory,
                        directory,
                        Text.shellWords(process.arguments()),
                        origin.environment(),
                        origin.umask(),
                        origin.stackBytes(),
                        0,
                        false),
                new JobSpec.Task(process.arguments(), List.of(), false, null, null),
                new JobSpec.Size(
                        new JobSpec.Ranks(1, 1),
                        true,
                        0,
                        0,
                        null,
                        new JobSpec.Resources(
                                ResourceVector.ofMemory(0), ResourceVector.ofMemory(0), ResourceVector.ofMemory(0)),
                        false,
                        false,
                        false,
                        false),
                new JobSpec.Nodes(
                        nodes.on(),
                        nodes.exclude(),
                        nodes.tags(),
                        true,
                        JobSpec.Network.AUTO,
                        nodes.longestWait(),
                        nodes.waitsForVolunteers()),
                new JobSpec.Files(
                        JobSpec.Sharing.WORKSPACE,
                        read,
                        written,
                        isAtJob ? spec.files().software() : List.of(),
                        false,
                        false),
                new JobSpec.Launch(
                        isAtJob ? spec.launch().variables() : List.of(),
                        false,
                        null,
                        List.of(),
                        false,
                        false,
                        false,
                        false,
                        false,
                        false,
                        null,
                        false,
                        List.of()),
                new JobSpec.Times(null, Duration.ofMillis(Work.GRACE_MILLIS), null, false, 0, Duration.ZERO, false),
                new JobSpec.Start(false, null, List.of(), List.of(), List.of(), List.of(), false, null, false),
                new JobSpec.Streams(
                        "build for " + kind.image().arch(),
                        null,
                        null,
                        false,
                        JobSpec.Readers.NOBODY,
                        JobSpec.Label.NONE,
                        true,
                        false,
                        null,
                        null,
                        false),
                null,
                new JobSpec.Sandboxing(
                        spec.image().orElseThrow(), isAtJob ? spec.within().orElse(null) : null, kind, null));
    }
}
