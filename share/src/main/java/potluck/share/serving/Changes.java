package potluck.share.serving;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import potluck.core.Failure;
import potluck.core.workspace.Access;
import potluck.core.workspace.Names;
import potluck.core.workspace.Permission;
import potluck.core.workspace.Places;
import potluck.core.workspace.Subject;
import potluck.core.workspace.Verdict;
import potluck.platform.RawPaths;
import potluck.protocol.files.DirectoryPage;
import potluck.protocol.files.Errno;
import potluck.protocol.files.FileCall;
import potluck.protocol.files.FileOperation;
import potluck.protocol.files.FileReply;
import potluck.protocol.files.FileStatus;
import potluck.share.content.Failures;
import potluck.share.serving.WorkerView.Found;

/** Makes one worker's changes to names, and keeps the originals. Call it only with the job's lock of names. */
final class Changes {
    static final int O_EXCL = 0200;
    private static final int RENAME_NOREPLACE = 1;
    private static final int RENAME_EXCHANGE = 2;

    private interface Keeping<T> {
        T run() throws IOException;
    }

    /** A refusal on its way through code that knows only of disks. */
    private static final class Unreadable extends IOException {
        final int errno;

        Unreadable(int errno) {
            super("it cannot be read, with errno " + errno);
            this.errno = errno;
        }
    }

    private final WorkerView view;
    private final ServedFiles files;
    private final JobRights rights;

    Changes(WorkerView view) {
        this.view = view;
        files = view.files;
        rights = view.rights;
    }

    /** For a file, a directory or a link where there is nothing yet. */
    FileReply make(FileCall call, Found place) throws IOException, Refusal {
        FileOperation operation = call.operation();
        Access access = operation instanceof FileOperation.MakeSymbolicLink ? Access.LINK : Access.WRITE;
        if (place.status() != null) {
            view.require(rights.decide(Access.LOOK, Subject.at(place.ruled())).permits() ? Access.LOOK : access, place);
            throw new Refusal(Errno.EEXIST);
        }
        Verdict verdict =
                view.require(access, Subject.missing(place.ruled()), operation instanceof FileOperation.MakeDirectory);
        FileCall exact = operation instanceof FileOperation.Create create
                ? call.as(new FileOperation.Create(
                        create.flags() | O_EXCL,
                        verdict == Verdict.ALLOW ? create.mode() : WorkerView.withoutNewRunBits(create.mode(), 0)))
                : call;
        FileReply reply = view.make(exact.at(
                        view.target(Places.parent(place.path()), call.target().id()), nameFor(place, verdict)))
                .copy();
        FileStatus made = reply.status();
        named(place, verdict, made);
        if (verdict == Verdict.ALLOW) return reply;
        rights.makeOwn(made);
        files.undo.made(view.onDisk(place.path()), made);
        if (operation instanceof FileOperation.Create create) view.noteMode(place.path(), made, create.mode());
        return reply;
    }

    private String nameFor(Found place, Verdict verdict) {
        String name = Places.name(place.path());
        return verdict == Verdict.ASIDE ? files.aside.storedName(name) : name;
    }

    /** A worker has given {@code file} that name. */
    private void named(Found place, Verdict verdict, FileStatus file) {
        if (verdict == Verdict.ASIDE) files.aside.add(place.path(), view.node);
        else files.aside.remove(place.path());
        if (Names.isHidden(Places.name(place.path())))
            rights.hiddenIn(Places.parent(place.path())).ifPresent(hidden -> hidden.allow(file));
        if (file.isFile()) files.unsynced.add(view.onDisk(place.path()));
        else files.unsynced.addName(view.onDisk(place.path()));
    }

    /** Before a file's bytes or mode first change. {@code isReadable} if {@code target} is a handle that can read it. Gives what to tell of each later change. */
    Runnable begin(Found file, FileCall.Target target, boolean isReadable) throws IOException, Refusal {
        Verdict verdict = view.require(Access.WRITE, file);
        FileStatus status = file.existing();
        Path path = view.onDisk(file.path());
        if (!status.isFile()) return () -> {};
        files.unsynced.add(path);
        if (verdict == Verdict.ALLOW) return () -> {};
        rights.adoptIfWrittenHere(file.path(), status);
        Undo.Changed changed = rights.isOwn(status) || rights.withOriginals().has(status)
                ? files.undo.shared(path, status)
                : keeping(file, () -> files.undo.keep(path, status, copy -> copy(target, isReadable, copy)));
        if (!rights.isOwn(status)) rights.withOriginals().add(status);
        return () -> files.undo.touch(changed);
    }

    /** A program seldom checks whether it could remove or replace a file, so a refusal alone would pass unseen. */
    private <T> T keeping(Found file, Keeping<T> keep) throws Refusal {
        try {
            return keep.run();
        } catch (IOException e) {
            if (e instanceof Unreadable unreadable && unreadable.errno == Errno.EINPROGRESS)
                throw new Refusal(Errno.EINPROGRESS);
            view.asker.stop(Failure.cannot(
                    "cannot let a rank on " + view.node + " change " + file.path(),
                    "its original cannot be kept in " + files.places.replaced() + ": " + Failures.describe(e),
                    "make room there, or move that file away; with --live, no original is kept"));
            throw new Refusal(Errno.EACCES);
        }
    }

    /** Through the worker's own server, since this process would wait for a lease that the worker cannot give up meanwhile. */
    private void copy(FileCall.Target file, boolean isReadable, FileChannel copy) throws IOException {
        FileCall.Target handle = isReadable
                ? file
                : FileCall.Target.ofHandle(
                        succeeded(FileCall.of(new FileOperation.Open(0), file)).result());
        try {
            long offset = 0;
            for (long count = 1; count > 0; offset += count) {
                FileReply part = succeeded(FileCall.of(new FileOperation.Read(offset, FileCall.MAX_DATA), handle));
                count = part.result();
                while (part.data().hasRemaining()) copy.write(part.data());
            }
        } finally {
            if (!isReadable) view.disk.call(FileCall.of(new FileOperation.Close(), handle));
        }
    }

    private FileReply succeeded(FileCall call) throws IOException {
        FileReply reply = view.disk.call(call);
        if (reply.failed()) throw new Unreadable(reply.errno());
        return reply;
    }

    /** Before that name is removed or replaced. */
    private void keepName(Found entry, Verdict verdict) throws Refusal {
        FileStatus status = entry.existing();
        if (verdict == Verdict.ALLOW || (rights.isOwn(status) && status.links() == 1) || view.repeats.isRepeating())
            return;
        keeping(entry, () -> {
            files.undo.keepName(
                    view.onDisk(entry.path()),
                    status,
                    copy -> copy(view.target(entry.path(), status.id()), false, copy));
            return true;
        });
    }

    FileReply remove(FileCall call, Found entry) throws IOException, Refusal {
        view.require(Access.LOOK, entry);
        FileStatus status = entry.existing();
        if (status.isDirectory() != ((FileOperation.Remove) call.operation()).directory())
            throw new Refusal(status.isDirectory() ? Errno.EISDIR : Errno.EINVAL);
        keepName(entry, view.require(Access.WRITE, entry));
        FileReply reply =
                view.make(view.onEntry(call, entry.path(), call.target().id()));
        removed(entry, status);
        return reply;
    }

    private void removed(Found entry, FileStatus status) {
        files.unsynced.addName(view.onDisk(entry.path()));
        files.aside.remove(entry.path());
        if (status.links() > 1 && !status.isDirectory()) return;
        files.executable.set(status, 0, entry.path());
        rights.forget(status);
    }

    /** What may be done with a file must not grow with a new name. Gives the verdict on that name. */
    private Verdict requireMove(Found from, Found to) throws IOException, Refusal {
        view.require(Access.LOOK, from);
        FileStatus file = from.existing();
        view.require(Access.WRITE, from);
        // A name of the job's own is as good as free, and so is judged anew for what is to have it.
        boolean isFree = to.status() == null || files.aside.has(to.path());
        Subject place = isFree
                ? Subject.missing(
                        files.aside.has(to.path())
                                ? Places.child(Places.parent(to.ruled()), Places.name(to.path()))
                                : to.ruled())
                : view.subjectOf(Access.WRITE, to);
        Access access = file.isLink() ? Access.LINK : Access.WRITE;
        if (rights.decide(access, place) == Verdict.SCRATCH) throw new Refusal(Errno.EXDEV);
        Verdict verdict = view.require(access, place, file.isDirectory());

        boolean isNewHidden = verdict == Verdict.ASIDE && Places.name(to.path()).startsWith(".");
        String landing = isNewHidden
                ? Places.child(
                        Places.parent(to.ruled()),
                        Subject.JOBS_DOT + Places.name(to.path()).substring(1))
                : to.ruled();
        List<FileStatus> readable = new ArrayList<>();
        if (!view.repeats.isRepeating()) requireLanding(from, landing, readable);
        readable.forEach(rights::keepReadable);
        return verdict;
    }

    /** The same for all that a directory takes along. {@code readable} gets the files that are to stay so. */
    private void requireLanding(Found from, String landing, List<FileStatus> readable) throws IOException, Refusal {
        if (!from.isDirectory()) {
            if (from.existing().isLink()) return;
            if (rights.decide(Access.READ, Subject.at(landing)).permits()) view.require(Access.READ, from);
            if (view.may(Access.READ, from)) readable.add(from.existing());
            return;
        }
        for (Found entry : entriesOf(from)) {
            String there = Places.child(landing, Places.name(entry.ruled()));
            if (Names.isHidden(Places.name(entry.ruled()))) {
                requireStillHidden(entry, there);
                continue;
            }
            view.require(Access.WRITE, entry);
            view.require(Access.WRITE, Subject.missing(there), entry.isDirectory());
            requireLanding(entry, there, readable);
        }
    }

    /** A hidden path of the user's goes along unless a permission at its old place or its new one says something of it. */
    private void requireStillHidden(Found entry, String landing) throws IOException, Refusal {
        boolean opens = rights.decide(Access.READ, Subject.at(landing)).permits()
                || rights.permissions.leadsToPermission(landing);
        if (opens) view.require(Access.READ, entry);
        boolean isGuarded = rights.permissions.pathsOf(Set.of(Permission.Kind.DENIED, Permission.Kind.SECRET)).stream()
                .anyMatch(path -> Places.isAtOrBeneath(path, entry.ruled()));
        if (isGuarded) throw new Refusal(Errno.EACCES);
    }

    private List<Found> entriesOf(Found directory) throws IOException, Refusal {
        List<DirectoryPage.Entry> listed = new ArrayList<>();
        for (DirectoryPage page = new DirectoryPage(List.of(), true, 0); page.more(); listed.addAll(page.entries()))
            page = DirectoryPage.in(view.make(
                    FileCall.of(new FileOperation.ListPage(page.listing()), view.target(directory.path(), 0))));
        List<Found> entries = new ArrayList<>();
        for (DirectoryPage.Entry entry : listed) {
            String path = Places.child(
                    directory.path(),
                    files.aside.shownName(directory.path(), entry.name()).orElse(entry.name()));
            entries.add(new Found(path, view.ruled(path), entry.status()));
        }
        return entries;
    }

    FileReply link(FileCall call, FileCall.Target source, Found from, Found to) throws IOException, Refusal {
        if (to.status() != null) throw new Refusal(Errno.EEXIST);
        Verdict verdict = requireMove(from, to);
        FileReply reply = view.make(call.at(source, "")
                        .to(view.target(Places.parent(to.path()), 0).path(), nameFor(to, verdict)))
                .copy();
        named(to, verdict, reply.status());
        if (verdict != Verdict.ALLOW) files.undo.linked(view.onDisk(to.path()));
        return reply;
    }

    FileReply rename(FileCall call, Found from, Found to) throws IOException, Refusal {
        long flags = ((FileOperation.Rename) call.operation()).flags();
        FileStatus file = from.status();
        FileStatus replaced = to.status();
        Verdict verdict = requireMove(from, to);
        if (file == null) throw new Refusal(Errno.ENOENT);
        if (replaced != null && (flags & RENAME_NOREPLACE) != 0) throw new Refusal(Errno.EEXIST);
        if (replaced != null && replaced.id() == file.id()) return FileReply.of(0);
        boolean exchanges = (flags & RENAME_EXCHANGE) != 0;
        // Programs expect that some file systems cannot do it.
        if (exchanges && (verdict != Verdict.ALLOW || requireMove(to, from) != Verdict.ALLOW))
            throw new Refusal(Errno.EINVAL);
        if (replaced != null && !exchanges && replaced.isDirectory() && !file.isDirectory())
            throw new Refusal(Errno.EISDIR);
        // Behind the job's own entry, this machine may have made one of that name.
        if (files.aside.has(to.path())
                && verdict != Verdict.ASIDE
                && Files.exists(
                        view.onDisk(to.path()).resolveSibling(RawPaths.of(Places.name(to.path()))),
                        LinkOption.NOFOLLOW_LINKS)) throw new Refusal(Errno.EEXIST);
        if (replaced != null && !exchanges) keepName(to, verdict);

        Path before = view.onDisk(from.path());
        FileCall clearing = view.onEntry(FileCall.of(new FileOperation.Remove(false), call.target()), to.path(), 0);
        String name = nameFor(to, verdict);
        view.make(view.onEntry(call, from.path(), call.target().id())
                .to(view.target(Places.parent(to.path()), 0).path(), name));
        if (replaced != null && !name.equals(clearing.name())) view.disk.call(clearing);
        if (replaced != null && !exchanges) removed(to, replaced);
        files.unsynced.addName(before);
        files.aside.remove(from.path());
        files.aside.moved(from.path(), to.path());
        named(to, verdict, file);
        if (exchanges) named(from, verdict, Objects.requireNonNull(replaced));
        if (file.isDirectory()) files.unsynced.addAllOn(view.onDisk(to.path()));
        files.executable.set(file, files.executable.bitsOf(file), to.path());
        if (verdict != Verdict.ALLOW) files.undo.renamed(before, view.onDisk(to.path()));
        return FileReply.of(0);
    }
}
