package potluck.coordinator;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.core.reservation.Allotment;
import potluck.core.reservation.Attempt;
import potluck.platform.Quietly;
import potluck.platform.RawPaths;
import potluck.platform.host.DiskSync;
import potluck.platform.state.Home;
import potluck.platform.state.JsonLines;
import potluck.protocol.local.Invocation;
import potluck.protocol.local.JobSummary;
import potluck.protocol.spec.JobSpec;
import potluck.share.content.ResultPlaces;

/**
 * All that is needed to take up an unfinished job again: its specification, and each attempt. It is a file of JSON
 * lines, which only grows. It holds the user's environment, so only they can read it, and it goes when the job ends.
 */
final class JobJournal {
    private static final Logger LOG = LoggerFactory.getLogger(JobJournal.class);

    sealed interface Entry {}

    /** The first entry. {@code submitted} is by the wall clock. */
    record Submitted(JobSpec spec, long submitted) implements Entry {}

    /** Only in version 1, in place of {@link Submitted}: the words that were typed. */
    record Accepted(Invocation invocation) implements Entry {}

    record Placed(int attempt, List<String> nodes) implements Entry {}

    /** Only in version 1: the job outlasts its agent. {@code script} is the copy of its script, and {@code tasks} the list of an array. */
    record Detached(
            long submitted, @Nullable Path script, @Nullable String tasks) implements Entry {}

    record Reserved(Attempt attempt, List<Allotment> allotments) implements Entry {}

    record Released(JobId allocation) implements Entry {}

    record Launched() implements Entry {}

    record RanksEnded() implements Entry {}

    /** Its agent had ended under it, and it starts again. */
    record CameBack() implements Entry {}

    record Requeued() implements Entry {}

    /** It has been held, or released. */
    record Held(boolean isHeld) implements Entry {}

    private final Path file;

    JobJournal(Path jobDirectory) {
        file = jobDirectory.resolve("journal");
    }

    /** A full disk costs the entry, never the job. False if it has. */
    boolean append(Entry entry) {
        try {
            write(entry, false);
            return true;
        } catch (IOException e) {
            LOG.warn("cannot write {}: {}", file, e.toString());
            return false;
        }
    }

    /** With {@code durable}, it returns when this entry and all before it would outlast a power cut. */
    synchronized void write(Entry entry, boolean durable) throws IOException {
        ByteBuffer line = ByteBuffer.wrap(JsonLines.line(entry));
        boolean isFirst = entry instanceof Submitted;
        if (isFirst) Home.makePrivate(Objects.requireNonNull(file.getParent()));
        // One that has been given up must not begin again in the middle.
        try (FileChannel out = FileChannel.open(
                file,
                isFirst
                        ? Set.of(StandardOpenOption.CREATE, StandardOpenOption.APPEND)
                        : Set.of(StandardOpenOption.APPEND),
                PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")))) {
            while (line.hasRemaining()) out.write(line);
            if (durable) out.force(false);
        }
        if (durable && isFirst) {
            DiskSync.force(Objects.requireNonNull(file.getParent()));
            DiskSync.force(Objects.requireNonNull(file.getParent().getParent()));
        }
    }

    /** The entries that are whole. */
    List<Entry> read() {
        return JsonLines.read(file, Entry.class);
    }

    void delete() {
        Quietly.deleteTree(file);
    }

    /** For a job whose agent ended without finishing it. */
    Failure explainLoss(JobSummary job, Path replaced) {
        Path cwd = null;
        StringBuilder arrived = new StringBuilder();
        String doing = "";
        String command = "";
        for (Entry entry : read()) {
            if (entry instanceof RanksEnded) doing = ", after the job's ranks had ended";
            if (entry instanceof Placed
                    || entry instanceof Submitted
                    || entry instanceof Accepted
                    || entry instanceof Requeued)
                doing = entry instanceof Placed placed
                        ? ", while the job ran on " + String.join(", ", placed.nodes())
                        : ", while the job waited";
            if (entry instanceof Placed placed && cwd != null)
                arrived.append(describeArrived(new ResultPlaces(job.id(), placed.attempt(), cwd, replaced)));
            if (entry instanceof Submitted first) {
                cwd = first.spec().origin().directory();
                command = again(
                        first.spec().origin().submitDirectory(),
                        first.spec().origin().typed());
            } else if (entry instanceof Accepted first) {
                cwd = first.invocation().directory();
                command = again(cwd, first.invocation().asTyped());
            }
        }
        return Failure.tryAgain(
                "the job ended with its agent",
                "the agent on " + job.submitter() + " crashed, or the machine went off" + doing + arrived,
                "run the job again" + command);
    }

    private static String again(Path directory, String typed) {
        return ", in " + RawPaths.text(directory) + ":\n" + typed;
    }

    private static String describeArrived(ResultPlaces places) {
        return Stream.of(places.incoming(), places.undelivered())
                .filter(Files::isDirectory)
                .map(spool ->
                        "\nresults that had arrived, and were not yet in their places, are in " + RawPaths.text(spool))
                .collect(Collectors.joining());
    }
}
