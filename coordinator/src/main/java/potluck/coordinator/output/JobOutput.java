package potluck.coordinator.output;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.Text;
import potluck.core.allocation.Outcome;
import potluck.core.reservation.Attempt;
import potluck.platform.RawPaths;
import potluck.platform.time.Scheduler;
import potluck.protocol.local.LocalSocket;
import potluck.protocol.spec.JobSpec;

/**
 * All that a job shows: the ranks' streams, and potluck's own lines on stderr. It goes to the log, and to the caller or the job's files. A
 * caller that does not read holds the ranks back. potluck's own lines wait in a queue, so that the job can still be
 * ended, and go out before the ranks' next.
 */
public final class JobOutput {
    private static final String CLEAR_LINE = "\r\033[K";
    private static final int MAX_LIVE_LINE = 79;
    private static final int NOBODY = Integer.MIN_VALUE;
    // Only a launcher that talks without end, to a caller that does not read, fills these.
    private static final int MAX_WAITING_LINES = 10_000;

    private final JobSpec spec;
    private final boolean terminal;
    private final Caller caller;
    private final JobLog log;
    private final Scheduler scheduler;
    private final BlockingQueue<Runnable> waiting = new LinkedBlockingQueue<>();
    private final OutputFiles files;
    private final OutputMarks marks;
    // For a task: the output of its array, through which its own goes.
    private final @Nullable JobOutput array;
    private final Set<String> warned = ConcurrentHashMap.newKeySet();
    private final AtomicBoolean flushAsked = new AtomicBoolean();
    private final AtomicReference<String> progress = new AtomicReference<>("");
    // For stdout and stderr: the rank whose line is unfinished.
    private final int[] unfinished = {NOBODY, NOBODY};
    private volatile boolean progressAsked;
    private boolean progressShown;
    private boolean isRepeat;
    private @Nullable Consumer<Failure> onLoss;
    private @Nullable Failure loss;

    /** For a job. */
    public JobOutput(
            Scheduler scheduler, JobSpec spec, boolean terminal, Caller caller, JobLog log, OutputFiles files) {
        this(
                scheduler,
                spec,
                terminal,
                caller,
                log,
                files,
                null,
                new OutputMarks(
                        scheduler,
                        log,
                        caller,
                        spec.outlastsAgent() ? OutputMarks.Place.FILE : OutputMarks.Place.NOWHERE));
    }

    /** For a script's step, which has no log. With {@code outlastsAgent}, its command keeps its marks. */
    public static JobOutput ofStep(
            Scheduler scheduler, JobSpec spec, Caller caller, OutputFiles files, boolean outlastsAgent) {
        JobLog log = JobLog.none();
        OutputMarks.Place place = outlastsAgent ? OutputMarks.Place.COMMAND : OutputMarks.Place.NOWHERE;
        return new JobOutput(
                scheduler,
                spec,
                spec.origin().terminal(),
                caller,
                log,
                files,
                null,
                new OutputMarks(scheduler, log, caller, place));
    }

    private JobOutput(
            Scheduler scheduler,
            JobSpec spec,
            boolean terminal,
            Caller caller,
            JobLog log,
            OutputFiles files,
            @Nullable JobOutput array,
            OutputMarks marks) {
        this.marks = marks;
        this.files = files;
        this.array = array;
        this.scheduler = scheduler;
        this.spec = spec;
        this.terminal = terminal;
        this.caller = caller;
        this.log = log;
    }

    public JobLog log() {
        return log;
    }

    public OutputFiles files() {
        return files;
    }

    /** For a job of an earlier agent. If its steps {@code goOn}, what they have printed since the last mark will come again. */
    public synchronized void takeUp(boolean hasRun, boolean goOn) throws IOException {
        if (goOn) {
            OutputMarks.Mark mark = OutputMarks.read(log).orElseThrow(() -> new IOException("its mark has gone"));
            List<byte[]> unmarked = log.framesAfter(mark.log());
            log.goOn(mark.log());
            goOnFrom(mark, unmarked, !unmarked.isEmpty());
        } else {
            log.goOn(null);
        }
        if (hasRun && (!goOn || spec.start().isArray())) files.addToAll();
    }

    /** The same for a script's step. It has no log, and at most one frame may have been written after its bookmark. */
    public synchronized void takeUp(OutputMarks.Mark bookmark) throws IOException {
        goOnFrom(bookmark, List.of(), true);
    }

    private void goOnFrom(OutputMarks.Mark mark, List<byte[]> unmarked, boolean mayRepeat) throws IOException {
        marks.goOnFrom(mark);
        for (Path file : files.cutBack(mark.files(), unmarked)) {
            if (mayRepeat)
                warn(
                        "warning: " + RawPaths.text(file)
                                + " may have the job's last lines before the restart twice, since something else has written to it too");
        }
    }

    /** For a step whose processes outlive their agents. */
    public OutputMarks.Count countFrames(Attempt step) {
        return marks.open(step, this);
    }

    /** For any other step, before it is launched. */
    public synchronized void markAsUnkept() {
        marks.markAsUnkept();
    }

    synchronized List<OutputFiles.Size> fileSizes() {
        return files.sizes();
    }

    /** With {@code isRepeat}, the task has printed all its stdout before, so that goes only to a file of its own. One that {@code goesOn} under a new agent keeps what it has printed. */
    public JobOutput ofTask(int number, boolean isRepeat, boolean goesOn) {
        JobOutput task = new JobOutput(scheduler, spec, false, caller, log, files.ofTask(number, goesOn), this, marks);
        task.isRepeat = isRepeat;
        return task;
    }

    /** The ranks are about to start. {@code lossHearer} hears, once, if some of their output cannot be written. */
    public synchronized void openFiles(IntFunction<OutputNames.Writer> writers, Consumer<Failure> lossHearer) {
        onLoss = lossHearer;
        files.open(writers);
    }

    /** Blocks while the caller does not read. A negative rank is a process that was spawned. */
    public synchronized void fromRank(int rank, boolean stderr, byte[] bytes, int offset, int length) {
        if (length == 0) return;
        flush();
        int stream = stderr ? 1 : 0;
        if (spec.streams().label() != JobSpec.Label.NONE) {
            byte[] labelled = label(rank, unfinished[stream], bytes, offset, length);
            emitFromRank(rank, stderr, labelled, 0, labelled.length);
        } else {
            emitFromRank(rank, stderr, bytes, offset, length);
        }
        unfinished[stream] = bytes[offset + length - 1] == '\n' ? NOBODY : rank;
    }

    private void emitFromRank(int rank, boolean stderr, byte[] bytes, int offset, int length) {
        boolean isLeftOut = isRepeat && !stderr && !files.isOwnOfTask();
        if (isLeftOut) return;
        boolean inFile = files.takes(stderr);
        char kind = stderr ? LocalSocket.STDERR : LocalSocket.STDOUT;
        if (inFile || !spec.start().detach()) emit(kind, bytes, offset, length, !inFile);
        else hearingLoss(() -> log.appendOnlyCopy(kind, bytes, offset, length));
        // After the log, by which a later agent tells this job's bytes in the file from those of others.
        if (inFile) toFile(Math.max(0, rank), stderr, bytes, offset, length);
    }

    private void hearingLoss(Runnable writing) {
        try {
            writing.run();
        } catch (FailureException e) {
            lose(e.failure());
        }
    }

    private void lose(Failure failure) {
        loss = failure;
        if (onLoss != null) onLoss.accept(failure);
        onLoss = null;
    }

    private void toFile(int rank, boolean stderr, byte[] bytes, int offset, int length) {
        hearingLoss(() -> files.write(rank, stderr, bytes, offset, length));
    }

    /** The ranks have ended. Waits until the disk has taken their output. That of tasks waits for their array's. */
    public synchronized void sync() {
        if (array != null) return;
        hearingLoss(files::sync);
        hearingLoss(log::sync);
    }

    /** What a job that would otherwise have succeeded ends with, once all its output is written. */
    public synchronized Outcome orLoss(Outcome outcome) {
        return loss != null && outcome.status() == 0 ? Outcome.failed(loss) : outcome;
    }

    private byte[] label(int rank, int unfinishedRank, byte[] bytes, int offset, int length) {
        int task = files.names().task();
        String who = rank < 0 ? "spawned" : Integer.toString(rank);
        if (task >= 0)
            who = Objects.requireNonNull(spec.size().ranks()).max() == 1 ? Integer.toString(task) : task + "." + who;
        int width = spec.size().ranks() == null
                ? 1
                : Integer.toString(spec.size().ranks().max() - 1).length();
        byte[] prefix = (spec.streams().label() == JobSpec.Label.SLURM
                        ? " ".repeat(Math.max(0, width - who.length())) + who + ": "
                        : "[" + who + "] ")
                .getBytes(UTF_8);
        ByteArrayOutputStream out = new ByteArrayOutputStream(length + 64);
        if (unfinishedRank != NOBODY && unfinishedRank != rank) out.write('\n');
        int start = offset;
        for (int i = offset; i < offset + length; i++) {
            if (bytes[i] != '\n' && i < offset + length - 1) continue;
            if (start > offset || unfinishedRank != rank) out.writeBytes(prefix);
            out.write(bytes, start, i + 1 - start);
            start = i + 1;
        }
        return out.toByteArray();
    }

    /** Shown even with {@code --quiet}. */
    public void warn(String line) {
        say("potluck: " + Text.printable(line) + "\n");
    }

    /** For what another attempt would only repeat. */
    public void warnOnce(String line) {
        if (array != null) array.warnOnce(line);
        else if (warned.add(line)) warn(line);
    }

    public void informOnce(String line) {
        if (warned.add(line)) inform(line);
    }

    /** It is no part of the job's results, so it stays out of their files. */
    public void inform(String line) {
        if (!spec.streams().quiet()) say("potluck: " + Text.printable(line) + "\n", false);
    }

    public void detail(String line) {
        if (spec.streams().verbose()) warn(line);
    }

    /** Unless all that it printed has been passed on already. */
    public void launcherWarned(String words) {
        if (!spec.showsLauncher()) fromLauncher(words + "\n");
    }

    /** What a launcher printed, in which a peer may have had a say. */
    public void fromLauncher(String words) {
        if (waiting.size() >= MAX_WAITING_LINES) return;
        say(Arrays.stream(words.split("\n", -1))
                .map(line -> Text.printable(line.replace('\t', ' ')))
                .collect(Collectors.joining("\n")));
    }

    public void say(String text) {
        say(text, true);
    }

    private void say(String text, boolean belongsInFile) {
        if (text.isEmpty()) return;
        soon(() -> {
            String lineEnd = unfinished[1] != NOBODY ? "\n" : "";
            byte[] bytes = (lineEnd + text).getBytes(UTF_8);
            unfinished[1] = NOBODY;
            emit(LocalSocket.STDERR, bytes, 0, bytes.length, false);
            show(lineEnd, text);
            if (belongsInFile && !caller.isThere()) toFile(0, true, bytes, 0, bytes.length);
        });
    }

    /** For the file of a task, whose array says the same more briefly. */
    public synchronized void noteInFile(String text) {
        flush();
        byte[] bytes = text.getBytes(UTF_8);
        if (bytes.length > 0) toFile(0, true, bytes, 0, bytes.length);
    }

    /** One line that changes on a terminal; elsewhere, a plain line for each change. */
    public void progress(String line) {
        if (spec.streams().quiet() || line.equals(progress.getAndSet(line))) return;
        // Only a line that has not wrapped can be wiped, so a long one stays.
        if (!terminal || line.length() + "potluck: ".length() > MAX_LIVE_LINE) inform(line);
        else liveProgress(line);
    }

    /** For what changes too often for anything but a terminal. */
    public void liveProgress(String line) {
        if (spec.streams().quiet() || !terminal || waiting.size() >= MAX_WAITING_LINES) return;
        progressAsked = true;
        soon(() -> {
            caller.send(LocalSocket.STDERR, CLEAR_LINE + "potluck: " + Text.printable(line));
            progressShown = true;
        });
    }

    /** Stands in for {@link #liveProgress} where there is no terminal. */
    public void plainProgress(String line) {
        if (!terminal) inform(line);
    }

    public void clearProgress() {
        if (progressAsked) soon(this::wipe);
    }

    private void soon(Runnable writing) {
        waiting.add(writing);
        if (!flushAsked.getAndSet(true)) scheduler.run(this::flush);
    }

    /** Blocks until potluck's own lines are sent. */
    public synchronized void flush() {
        flushAsked.set(false);
        for (Runnable writing = waiting.poll(); writing != null; writing = waiting.poll()) writing.run();
    }

    /** As {@link #flush}, and ends the files and the log. */
    public void close() {
        synchronized (this) {
            flush();
            files.close();
            if (array == null) log.close();
        }
        if (array != null) marks.save();
    }

    private void wipe() {
        if (progressShown) caller.send(LocalSocket.STDERR, CLEAR_LINE);
        progressShown = false;
    }

    private synchronized void show(String lineEnd, String text) {
        if (array != null) {
            array.show(lineEnd, text);
            return;
        }
        wipe();
        caller.send(LocalSocket.STDERR, lineEnd + caller.style().message(text));
    }

    private synchronized void emit(char kind, byte[] bytes, int offset, int length, boolean toCaller) {
        if (array != null) {
            array.emit(kind, bytes, offset, length, toCaller);
            return;
        }
        log.append(kind, bytes, offset, length);
        if (!toCaller) return;
        wipe();
        caller.send(kind, bytes, offset, length);
    }
}
