package potluck.share.serving;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import potluck.core.Text;
import potluck.core.workspace.Access;
import potluck.core.workspace.Names;
import potluck.core.workspace.Places;
import potluck.core.workspace.Question;
import potluck.core.workspace.Subject;
import potluck.core.workspace.Verdict;
import potluck.platform.RawPaths;
import potluck.protocol.files.Errno;
import potluck.protocol.files.FileCall;
import potluck.protocol.files.FileOperation;
import potluck.protocol.files.FileReply;
import potluck.protocol.files.FileService;
import potluck.protocol.files.FileStatus;
import potluck.share.content.SafeNames;

/** One worker's way to the disk. It gathers the facts about a path, and has the rules judge them. Paths are absolute, and as workers know them. */
final class WorkerView {
    private static final int RUN_BITS = 0111;

    /** A path with what is there now, which is null for nothing. {@code ruled} is as {@link Subject} wants it. */
    record Found(String path, String ruled, @Nullable FileStatus status) {
        boolean isDirectory() {
            return status != null && status.isDirectory();
        }

        FileStatus existing() throws Refusal {
            if (status == null) throw new Refusal(Errno.ENOENT);
            return status;
        }
    }

    final ServedFiles files;
    final JobRights rights;
    final Repeats repeats;
    final FileService disk;
    final String node;
    final Asker asker;

    WorkerView(ServedFiles files, Repeats repeats, String node, Asker asker) {
        this.files = files;
        rights = files.rights;
        this.repeats = repeats;
        disk = repeats::toDisk;
        this.node = node;
        this.asker = asker;
    }

    /** Fails unless {@code directory} and {@code name} have one spelling only. With no name it is the directory itself. */
    static String pathOf(String directory, String name) throws Refusal {
        String path = name.isEmpty() ? directory : SafeNames.child(directory, name);
        if (name.contains("/")) throw new Refusal(Errno.EINVAL);
        for (String part : path.isEmpty() ? new String[0] : path.split("/", -1)) {
            if (part.isEmpty() || part.equals(".") || part.equals("..")) throw new Refusal(Errno.EINVAL);
            if (AsideNames.isReserved(part)) throw new Refusal(Errno.ENOENT);
        }
        return "/" + path;
    }

    FileCall.Target target(String path, long id) {
        return FileCall.Target.ofPath(files.aside.stored(path).substring(1), id);
    }

    /** {@code call} on that entry of its directory, which has {@code directoryId}. */
    FileCall onEntry(FileCall call, String path, long directoryId) {
        return call.at(target(Places.parent(path), directoryId), Places.name(files.aside.stored(path)));
    }

    Path onDisk(String path) {
        return RawPaths.of(files.aside.stored(path));
    }

    /** Gives the reply only if the call succeeded. */
    FileReply make(FileCall call) throws IOException, Refusal {
        FileReply reply = disk.call(call);
        if (reply.failed()) throw new Refusal(reply.errno());
        return reply;
    }

    @Nullable
    FileStatus statusOf(String path) throws IOException, Refusal {
        FileReply reply = disk.call(FileCall.of(new FileOperation.Look(), target(path, 0)));
        // The worker took each name on the way for a directory, perhaps from memory. One may be a link by now.
        if (reply.failed() && reply.errno() == Errno.ENOTDIR) throw new Refusal(Errno.ESTALE);
        if (reply.failed() && reply.errno() != Errno.ENOENT) throw new Refusal(reply.errno());
        return reply.failed() ? null : reply.status();
    }

    Found find(String path) throws IOException, Refusal {
        String ruled = ruled(path);
        // Whether a secret is there must not show in which error comes.
        if (rights.decide(Access.LOOK, Subject.at(ruled)) == Verdict.ABSENT) throw new Refusal(Errno.ENOENT);
        return new Found(path, ruled, statusOf(path));
    }

    /** With each hidden name marked that is the job's own. */
    String ruled(String path) throws IOException, Refusal {
        if (!path.contains("/.")) return path;
        String directory = Places.parent(path);
        String name = Places.name(path);
        Optional<HiddenPaths> live = Names.isHidden(name) ? rights.hiddenIn(directory) : Optional.empty();
        boolean isJobs = name.startsWith(".") && files.aside.has(path);
        if (!isJobs && live.isPresent() && !rights.permissions.leadsToPermission(path)) {
            FileStatus above = statusOf(directory);
            isJobs = above != null && !live.get().hides(above, name, statusOf(path));
        }
        return Places.child(ruled(directory), isJobs ? Subject.JOBS_DOT + name.substring(1) : name);
    }

    Subject subjectOf(Access access, Found found) {
        FileStatus status = found.status();
        if (status == null) return Subject.missing(found.ruled());
        boolean isJobs = rights.isOwn(status) || (access == Access.READ && rights.isStillReadable(status));
        return new Subject(found.ruled(), true, isJobs, status.isFile() && (status.mode() & RUN_BITS) != 0);
    }

    boolean may(Access access, Found found) {
        return rights.decide(access, subjectOf(access, found)).permits();
    }

    Verdict require(Access access, Found found) throws IOException, Refusal {
        return require(access, subjectOf(access, found), found.isDirectory());
    }

    /** Gives a verdict that permits it. */
    Verdict require(Access access, Subject subject, boolean isDirectory) throws IOException, Refusal {
        Verdict verdict = rights.decide(access, subject);
        String path = subject.realPath();
        boolean changes = access == Access.WRITE || access == Access.LINK;
        if (changes && files.isOver()) throw new Refusal(Errno.EROFS);
        if (verdict.permits()) return verdict;
        String shown = Places.shown(path, rights.permissions.home());
        if (verdict == Verdict.WITHHELD && statusOf(path) != null)
            rights.warn(
                    asker,
                    "warning: a rank on another node looked for " + shown
                            + ", which is kept from it since it may hold secrets; to let it have that, add --input "
                            + Text.shellWord(path));
        if (verdict == Verdict.REFUSE)
            rights.warn(
                    asker,
                    "a rank on another node was not allowed to " + new Question(access, path, null).verb() + " "
                            + shown);
        throw switch (verdict) {
            case SCRATCH -> new Refusal(Errno.EREMOTE);
            case ABSENT, WITHHELD -> new Refusal(changes ? Errno.EACCES : Errno.ENOENT);
            case ASK -> new Refusal(Errno.EACCES, new Refusal.Wish(access, subject, isDirectory));
            default -> new Refusal(Errno.EACCES);
        };
    }

    /** As workers are to see it. */
    FileStatus shown(FileStatus status) {
        return status.withMode(status.mode() | files.executable.bitsOf(status));
    }

    /** The same for a reply that begins with a status. */
    FileReply shown(FileReply reply) {
        if (!reply.failed() && !files.executable.isEmpty())
            shown(reply.status()).writeTo(reply.data().duplicate());
        return reply;
    }

    /** Notes which of the rights to run that file only workers are to see. */
    void noteMode(String path, FileStatus file, long mode) {
        int bits = (int) mode & RUN_BITS & ~file.mode();
        files.executable.set(file, bits, path);
    }

    /** {@code mode}, with no right to run that {@code before} lacks. */
    static long withoutNewRunBits(long mode, int before) {
        return mode & ~(RUN_BITS & ~before);
    }
}
