package potluck.share.serving;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import potluck.core.Failure;
import potluck.core.Text;
import potluck.core.workspace.Places;
import potluck.platform.RawPaths;
import potluck.platform.host.DiskSync;
import potluck.platform.state.JobDirectories;
import potluck.platform.time.Scheduler;
import potluck.protocol.FrameStream;
import potluck.share.content.Disk;
import potluck.share.content.Failures;
import potluck.share.content.ResultPlaces;
import potluck.share.content.SafeNames;
import potluck.share.results.Notices;
import potluck.share.store.Snapshot;

/** This machine's files as the workers of one attempt have them, in all its steps. Any thread may call it. */
public final class ServedFiles {
    final JobRights rights;
    final ResultPlaces places;
    final AsideNames aside = new AsideNames();
    final Undo undo;
    final DiskSync unsynced = new DiskSync();
    /** The files that workers have made executable, which only they see so. Each has the bits and a name. */
    final Map<FileIdentity, Map.Entry<Integer, String>> executable = new ConcurrentHashMap<>();

    private final Notices notices = new Notices();
    private final List<String> problems = new ArrayList<>();
    private volatile boolean isOver;

    /** Only if the job {@code startsAfresh} each time can an agent after this one put its files back. */
    public ServedFiles(JobRights rights, ResultPlaces places, boolean startsAfresh) {
        this.rights = rights;
        this.places = places;
        undo = new Undo(
                places,
                rights.changed(),
                new UndoJournal(startsAfresh ? places.record().resolve(JobDirectories.UNDO) : null));
    }

    /** Whether an earlier attempt of that job has left changes that {@link #restore} would undo. */
    public static boolean hasEarlierChanges(ResultPlaces places) {
        return Files.exists(places.record().resolve(JobDirectories.UNDO));
    }

    /**
     * Answers one worker. It ends with an exception when that has gone, and its locks go with it.
     *
     * @param sentAhead the files of which it has copies, by their paths in that bundle
     */
    public void serve(
            FrameStream worker,
            String node,
            Map<String, Snapshot.Original> sentAhead,
            Asker asker,
            Path nativeProgram,
            Scheduler scheduler)
            throws IOException {
        try (NativeFiles disk = new NativeFiles(nativeProgram, Path.of("/"), places.cwd())) {
            scheduler.run(() -> disk.passRecalls(worker));
            new WorkspaceService(new WorkerView(this, disk, node, asker), sentAhead).serve(worker);
        }
    }

    boolean isOver() {
        return isOver;
    }

    /** The ranks have ended. Sets aside what only they saw, waits for the disk, and gives what the user should be told. */
    public List<String> finish() {
        synchronized (rights.names) {
            isOver = true;
            setAsideNames(places.asideName());
            executable
                    .values()
                    .forEach(
                            file -> notices.add(
                                    "that have no right to be run here",
                                    shown(RawPaths.of(file.getValue()))
                                            + " was made executable on another node, which holds only there. To run it, use chmod +x on it"));
            sync();
            return notices.lines();
        }
    }

    /** In place of {@link #finish}, if the job will run again from its beginning. */
    public List<String> restore() {
        synchronized (rights.names) {
            isOver = true;
            String directory = places.asideName() + "/" + places.attemptName();
            if (!undo.isEmpty())
                notices.add("the files that other nodes wrote are as they were before the job; what they held is in "
                        + directory);
            undo.restore(file -> moveAside(file, directory + "/" + AsideNames.withoutPrefixes(places.relative(file))))
                    .forEach(file -> notices.add(
                            "that the retry will find as they are",
                            "warning: " + shown(file)
                                    + " was changed on this machine too, so the retry will find it as it is"));
            setAsideNames(directory);
            sync();
            return notices.lines();
        }
    }

    private void setAsideNames(String directory) {
        for (Map.Entry<String, String> made : aside.deepestFirst()) {
            String path = made.getKey();
            Path stored = RawPaths.of(aside.stored(path));
            Path plain = stored.resolveSibling(RawPaths.of(Places.name(path)));
            String what = shown(RawPaths.of(path)) + " from " + made.getValue();
            try {
                if (aside.isInsideAnother(path)) {
                    Files.move(stored, plain);
                    continue;
                }
                String why = Files.isSymbolicLink(stored) ? "it is a link" : "it is hidden";
                Path put = moveAside(
                        stored, directory + "/" + SafeNames.ofNode(made.getValue()) + "/" + places.relative(plain));
                notices.add("set aside in " + directory, what + " is set aside as " + shown(put) + ": " + why);
                if (Files.exists(plain, LinkOption.NOFOLLOW_LINKS))
                    problems.add(what
                            + " and the one that was made on this machine were two files, where the ranks meant one");
            } catch (NoSuchFileException e) {
                // A rank on this machine has removed its directory.
            } catch (IOException e) {
                problems.add(
                        what + " cannot be set aside (" + Failures.describe(e) + "), and is " + RawPaths.text(stored));
            } finally {
                aside.remove(path);
            }
        }
    }

    private Path moveAside(Path file, String place) throws IOException {
        Path put = Files.move(file, Disk.vacancy(places.cwd(), place), LinkOption.NOFOLLOW_LINKS);
        unsynced.addName(put);
        return put;
    }

    private String shown(Path file) {
        return RawPaths.text(file.startsWith(places.cwd()) ? places.cwd().relativize(file) : file);
    }

    private void sync() {
        try {
            unsynced.await();
        } catch (IOException e) {
            problems.add("the disk did not take the files (" + Failures.describe(e) + ")");
        }
    }

    /** After the end: why the files are not as the ranks meant them. */
    public Optional<Failure> shortfall() {
        return problems.stream()
                .findFirst()
                .map(first -> Failure.cannot(
                        "not all of the job's results are in their places",
                        Text.printable(first),
                        "run the job again, with --live if its ranks share hidden files or links"));
    }
}
