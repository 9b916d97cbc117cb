package potluck.share.serving;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.core.FailureException;
import potluck.core.JobId;
import potluck.core.workspace.Access;
import potluck.core.workspace.Permission;
import potluck.core.workspace.Permissions;
import potluck.core.workspace.Places;
import potluck.core.workspace.Question;
import potluck.core.workspace.Rules;
import potluck.core.workspace.Subject;
import potluck.core.workspace.Verdict;
import potluck.platform.Causes;
import potluck.platform.RawPaths;
import potluck.platform.lasting.LastingMap;
import potluck.platform.settings.Answers;
import potluck.protocol.files.FileStatus;
import potluck.share.content.Moment;

/** What one job's workers may do, through all its attempts, steps and tasks. Any thread may call it. */
public final class JobRights {
    private static final int MAX_WARNINGS = 5;
    private static final String START = "t";
    private static final String PERMISSION = "p";
    private static final String ALIAS = "a";

    final Permissions permissions;
    /** Held from looking at a path until using it, by every call that a rename in between could trick. */
    final Object names = new Object();

    private final JobId job;
    private final Answers answers;
    private final LastingMap notes;
    private final Moment start;
    private final Map<String, HiddenPaths> liveDirectories = new ConcurrentHashMap<>();
    // Inputs from elsewhere, by the path at which they also show.
    private final Map<String, String> aliases = new ConcurrentHashMap<>();
    private final FileSet own;
    private final FileSet stillReadable;
    private final FileSet withOriginals;
    private final Map<FileIdentity, Undo.Changed> changed = new ConcurrentHashMap<>();
    private final Set<String> warned = ConcurrentHashMap.newKeySet();
    private final Object asking = new Object();
    private volatile @Nullable Consumer<String> misses;

    /** It begins with what an earlier agent has left in {@code notes}. Fails if the remembered answers cannot be read. */
    public JobRights(JobId job, String home, List<Path> secrets, Answers answers, LastingMap notes) {
        this.notes = notes;
        ByteBuffer began = notes.get(START);
        start = began == null ? Moment.now() : Moment.at(began.getLong());
        notes.put(START, start.wallNanos());
        own = new FileSet(notes, "o");
        stillReadable = new FileSet(notes, "r");
        withOriginals = new FileSet(notes, "c");
        aliases.putAll(notes.allJson(ALIAS, String.class));
        liveDirectories.putAll(HiddenPaths.noted(notes));
        this.job = job;
        this.answers = answers;
        permissions = new Permissions(home);
        Stream.concat(secrets.stream().map(RawPaths::text), Stream.of("/proc", "/sys", "/dev"))
                .forEach(path -> permissions.add(new Permission(Permission.Kind.SECRET, path)));

        answers.read().forEach(permissions::add);
        notes.allJson(PERMISSION, Permission.class).values().forEach(permissions::add);
    }

    /** {@code listener} hears of each path that a worker has not found, and could not have read unasked. */
    public void onMiss(Consumer<String> listener) {
        misses = listener;
    }

    void noteMiss(String path) {
        Consumer<String> listener = misses;
        if (listener != null && !decide(Access.READ, Subject.at(path)).permits()) listener.accept(path);
    }

    public Permissions permissions() {
        return permissions;
    }

    /** Call this before the ranks start that need them. */
    public void add(List<Permission> more, Map<String, String> moreAliases) throws IOException {
        synchronized (names) {
            for (Permission permission : more) {
                if (permission.kind() == Permission.Kind.LIVE && !liveDirectories.containsKey(permission.path()))
                    liveDirectories.put(
                            permission.path(), HiddenPaths.of(RawPaths.of(permission.path()), Moment.now(), notes));
                permissions.add(permission);
                String key = PERMISSION + permission.kind() + permission.path();
                if (notes.get(key) == null) notes.putJson(key, permission);
            }
            aliases.putAll(moreAliases);
            moreAliases.forEach((path, target) -> notes.putJson(ALIAS + path, target));
            notes.commit();
        }
    }

    /** Those of the nearest live directory that holds {@code directory}. */
    Optional<HiddenPaths> hiddenIn(String directory) {
        return liveDirectories.entrySet().stream()
                .filter(each -> Places.isAtOrBeneath(directory, each.getKey()))
                .max(Map.Entry.comparingByKey())
                .map(Map.Entry::getValue);
    }

    Map<String, String> aliases() {
        return aliases;
    }

    Verdict decide(Access access, Subject subject) {
        return Rules.decide(permissions, access, subject);
    }

    boolean isOwn(FileStatus file) {
        return own.has(file);
    }

    void makeOwn(FileStatus file) {
        own.add(file);
    }

    /** Its last name has gone. Where a file system keeps no time of birth, a new file could pass for it. */
    void forget(FileStatus file) {
        if (file.born() != 0) return;
        List.of(own, stillReadable, withOriginals).forEach(files -> files.remove(file));
        changed.remove(FileIdentity.of(file));
    }

    /** Makes a new file the job's if one of its processes on this machine has it open for writing. */
    void adoptIfWrittenHere(String path, FileStatus file) {
        if (file.isFile()
                && file.born() >= start.wallNanos()
                && !isOwn(file)
                && OpenFiles.isWrittenBy(job, RawPaths.of(path))) makeOwn(file);
    }

    boolean isStillReadable(FileStatus file) {
        return stillReadable.has(file);
    }

    /** A worker has given another name to a file that it may read. */
    void keepReadable(FileStatus file) {
        stillReadable.add(file);
    }

    /** The user's files that workers may change without more ado, since their originals are kept. */
    FileSet withOriginals() {
        return withOriginals;
    }

    /** The files that workers have made, or whose originals are kept. */
    Map<FileIdentity, Undo.Changed> changed() {
        return changed;
    }

    /** Blocks until the user has answered. Those who want the same meanwhile wait here, and ask nothing. False if the job is being stopped. */
    boolean ask(Access access, Subject subject, boolean isDirectory, Asker asker, long thread) {
        synchronized (asking) {
            try {
                answers.read().forEach(permissions::add);
                if (decide(access, subject) != Verdict.ASK) return true;
                Question question = Question.about(permissions, access, subject, isDirectory);
                Asker.Answer answer = asker.ask(question, thread);
                Permission offer = question.offer();
                if (answer == Asker.Answer.AS_SOFTWARE) {
                    permissions.add(new Permission(Permission.Kind.SOFTWARE, subject.path()));
                    return decide(access, subject) != Verdict.ASK;
                }
                if (answer == Asker.Answer.NONE || offer == null) return false;
                permissions.add(
                        answer == Asker.Answer.NO ? new Permission(Permission.Kind.DECLINED, offer.path()) : offer);
                if (answer == Asker.Answer.ALWAYS) remember(offer, asker);
                return true;
            } catch (FailureException e) {
                asker.stop(e.failure());
                return false;
            }
        }
    }

    private void remember(Permission offer, Asker asker) {
        try {
            answers.put(new Permission(offer.kind(), Subject.at(offer.path()).realPath()));
        } catch (IOException e) {
            asker.warn("warning: the answer holds only for this job, since " + answers.file() + " cannot be written ("
                    + Causes.of(e) + ")");
        }
    }

    /** A job that walks a tree must not fill stderr. */
    void warn(Asker asker, String line) {
        if (warned.size() < MAX_WARNINGS && warned.add(line)) asker.warn(line);
    }
}
