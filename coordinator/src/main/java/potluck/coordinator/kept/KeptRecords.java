package potluck.coordinator.kept;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.core.reservation.Attempt;
import potluck.platform.Quietly;
import potluck.platform.Resources;
import potluck.platform.host.SystemFiles;
import potluck.platform.lasting.LastingMap;
import potluck.platform.state.Home;
import potluck.platform.state.StateFile;

/**
 * The records of what one job has running, as files named after an attempt and the record's type. They need not outlast a
 * power cut, since the processes do not. Any thread may call it.
 */
public final class KeptRecords {
    public static final String DIRECTORY = "running";
    private static final Logger LOG = LoggerFactory.getLogger(KeptRecords.class);

    private static final String RIGHTS = "rights";

    private final Path directory;
    private final Resources open = new Resources();
    private volatile boolean isKeeping;
    private volatile boolean isLeft;

    /** Nothing is written for a job that does not {@code outlast} its agent. */
    public KeptRecords(Path jobDirectory, boolean outlast) {
        directory = jobDirectory.resolve(DIRECTORY);
        isKeeping = outlast;
    }

    public boolean isKeeping() {
        return isKeeping;
    }

    private Path fileOf(Attempt attempt, Class<?> type) {
        return directory.resolve(attempt + "." + type.getSimpleName());
    }

    /** If that fails, as on a full disk, all records go: the job then runs again after a restart. */
    public void write(Attempt attempt, Record value) {
        if (!isKeeping || isLeft) return;
        try {
            StateFile.writeLazily(fileOf(attempt, value.getClass()), value);
        } catch (IOException e) {
            giveUp(e);
        }
    }

    private void giveUp(IOException error) {
        LOG.warn("cannot write in {}: {}", directory, error.toString());
        isKeeping = false;
        Quietly.deleteTree(directory);
    }

    /** The notes of what the job's workers may do, through all its attempts. They stay open until this is closed. */
    public LastingMap rights() {
        return open.add(notes(RIGHTS));
    }

    /** The notes of what workers have done to the user's files in that attempt. The caller closes them. */
    public LastingMap changes(Attempt attempt) {
        return notes(attempt + ".changes");
    }

    private LastingMap notes(String name) {
        try {
            if (!isKeeping) return LastingMap.none();
            Home.makePrivate(directory);
            return LastingMap.in(directory.resolve(name), 0);
        } catch (IOException e) {
            giveUp(e);
            return LastingMap.none();
        }
    }

    /** The job has ended. */
    public void close() {
        open.close();
    }

    /** Whether any of the jobs in that directory has such records. */
    public static boolean areIn(Path jobs) {
        return SystemFiles.list(jobs).stream().anyMatch(job -> Files.exists(job.resolve(DIRECTORY)));
    }

    public <T> Optional<T> read(Attempt attempt, Class<T> type) {
        return StateFile.readIfSound(fileOf(attempt, type), type);
    }

    /** Deletes every record of that attempt. */
    public void forget(Attempt attempt) {
        if (isKeeping && !isLeft) files(name -> name.startsWith(attempt + ".")).forEach(Quietly::deleteTree);
    }

    /** Deletes all but the records of {@code work}. */
    public void keepOnly(List<KeptWork> work) {
        List<String> wanted = work.stream()
                .flatMap(each -> each.allSteps().stream())
                .flatMap(step -> Stream.of(step.attempt() + ".", step.slotsOf() + ".", RIGHTS))
                .toList();
        files(name -> wanted.stream().noneMatch(name::startsWith)).forEach(Quietly::deleteTree);
    }

    private Stream<Path> files(Predicate<String> names) {
        return SystemFiles.list(directory).stream()
                .filter(file -> names.test(file.getFileName().toString()));
    }

    private <T> List<T> all(Class<T> type) {
        return files(name -> name.endsWith("." + type.getSimpleName()))
                .flatMap(file -> StateFile.readIfSound(file, type).stream())
                .toList();
    }

    /** The allocations whose records are complete. */
    public List<KeptWork> work() {
        Map<Attempt, List<KeptStep>> steps =
                all(KeptStep.class).stream().collect(Collectors.groupingBy(KeptStep::slotsOf));
        return all(KeptAllocation.class).stream()
                .flatMap(allocation -> whole(allocation, steps.getOrDefault(allocation.attempt(), List.of())).stream())
                .toList();
    }

    private Optional<KeptWork> whole(KeptAllocation allocation, List<KeptStep> steps) {
        KeptCommands commands = read(allocation.attempt(), KeptCommands.class).orElse(KeptCommands.NONE);
        List<KeptStep> ofScript = steps.stream()
                .filter(step -> commands.running().contains(step.attempt()))
                .toList();
        return steps.stream()
                .filter(step -> step.command() == null
                        && ofScript.size() == commands.running().size())
                .findFirst()
                .map(main -> new KeptWork(allocation, main, commands, ofScript));
    }

    /** This agent is about to end, and leaves the job as it is to the next. Nothing more is decided about it here. */
    public void leave() {
        isLeft = true;
    }

    public boolean isLeft() {
        return isLeft;
    }
}
