package potluck.share.serving;

import java.io.IOException;
import java.net.SocketException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import potluck.core.Failure;
import potluck.core.Text;
import potluck.core.workspace.Permission;
import potluck.core.workspace.Places;
import potluck.platform.RawPaths;
import potluck.platform.host.DiskSync;
import potluck.platform.lasting.LastingMap;
import potluck.platform.lasting.LastingProcess;
import potluck.platform.state.JobDirectories;
import potluck.platform.time.Scheduler;
import potluck.protocol.FrameStream;
import potluck.protocol.files.FileService;
import potluck.share.content.Disk;
import potluck.share.content.Failures;
import potluck.share.content.ResultPlaces;
import potluck.share.content.SafeNames;
import potluck.share.results.Notices;
import potluck.share.store.Snapshot;

/** This machine's files as the workers of one attempt have them, in all its steps. Any thread may call it. */
public final class ServedFiles {
    private static final Set<Permission.Kind> WRITABLE =
            EnumSet.of(Permission.Kind.DIRECTORY, Permission.Kind.NAMED, Permission.Kind.WRITE, Permission.Kind.LIVE);

    final JobRights rights;
    final ResultPlaces places;
    final AsideNames aside;
    final Undo undo;
    final DiskSync unsynced = new DiskSync();
    final RunBits executable;

    private final Notices notices = new Notices();
    private final List<String> problems = new ArrayList<>();
    private volatile boolean isOver;

    /** Only if the job {@code startsAfresh} each time can an agent after this one put its files back. It goes on from what an earlier agent has left in {@code notes}. */
    public ServedFiles(JobRights rights, ResultPlaces places, boolean startsAfresh, LastingMap notes) {
        // Nobody knows any more what was written under that agent.
        if (!notes.all("").isEmpty())
            rights.permissions.pathsOf(WRITABLE).stream()
                    .map(RawPaths::of)
                    .forEach(path -> unsynced.addAllOn(Files.isDirectory(path) ? path : path.resolveSibling(".")));
        aside = new AsideNames(notes);
        executable = new RunBits(notes);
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
     * Answers one worker, until that has gone. Its locks go with it, unless it was cut off and {@code place} lingers.
     *
     * @param sentAhead the files of which it has copies, by their paths in that bundle
     * @param resumes whether it has handles in that place already
     */
    public void serve(
            FrameStream worker,
            String node,
            Map<String, Snapshot.Original> sentAhead,
            Asker asker,
            LastingProcess.Place place,
            boolean resumes,
            Scheduler scheduler)
            throws IOException {
        try (NativeFiles disk =
                resumes ? NativeFiles.attach(place) : NativeFiles.start(place, Path.of("/"), places.cwd())) {
            LastingMap notes = place.lingerMillis() > 0 ? LastingMap.in(disk.memory(), 0) : LastingMap.none();
            try {
                scheduler.run(() -> disk.passNotices(worker));
                Repeats repeats = new Repeats(disk, notes);
                FileService judged =
                        new WorkspaceService(new WorkerView(this, repeats, node, asker), sentAhead, new Handles(notes));
                FileService once = call -> repeats.answer(call, judged);
                once.serve(worker);
            } catch (SocketException e) {
                if (place.lingerMillis() == 0) throw e;
                notes.close();
                disk.leave();
            } finally {
                notes.erase();
            }
        }
    }

    boolean isOver() {
        return isOver;
    }

    /** The ranks have ended. Sets aside what only they saw, waits for the disk, and gives what the user should be told. */
    public List<String> finish() {
        synchronized (rights.names) {
            isOver = true;
            undo.finish();
            setAsideNames(places.asideName());
            executable
                    .paths()
                    .forEach(
                            file -> notices.add(
                                    "that have no right to be run here",
                                    shown(RawPaths.of(file))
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
            rights.withOriginals().clear();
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
