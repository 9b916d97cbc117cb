package potluck.share.serving;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.core.RawText;
import potluck.core.workspace.Access;
import potluck.core.workspace.Names;
import potluck.core.workspace.Places;
import potluck.core.workspace.Subject;
import potluck.core.workspace.Verdict;
import potluck.platform.RawPaths;
import potluck.platform.lasting.LastingMap;
import potluck.protocol.files.DirectoryPage;
import potluck.protocol.files.Errno;
import potluck.protocol.files.FileCall;
import potluck.protocol.files.FileOperation;
import potluck.protocol.files.FileReply;
import potluck.protocol.files.FileService;
import potluck.protocol.files.FileStatus;
import potluck.protocol.files.OpenedFile;
import potluck.share.serving.Handles.Opened;
import potluck.share.serving.WorkerView.Found;
import potluck.share.store.Snapshot;

/** Answers one worker's calls on this machine's files, whatever its kernel or agent has made of them. Paths begin at the root. */
final class WorkspaceService implements FileService {
    private static final int O_ACCMODE = 3;
    private static final int O_RDONLY = 0;
    private static final int O_WRONLY = 1;
    private static final int O_TRUNC = 01000;
    private static final int X_OK = 1;

    private final WorkerView view;
    private final JobRights rights;
    private final Changes changes;
    private final Map<String, Snapshot.Original> sentAhead;
    private final Handles handles;
    private long thread;

    WorkspaceService(WorkerView view, Map<String, Snapshot.Original> sentAhead, Handles handles) {
        this.handles = handles;
        this.view = view;
        rights = view.rights;
        changes = new Changes(view);
        this.sentAhead = sentAhead;
    }

    @Override
    public FileReply call(FileCall call) throws IOException {
        if (call.operation() instanceof FileOperation.Caller caller) {
            thread = caller.thread();
            return FileReply.of(0);
        }
        if (call.operation() instanceof FileOperation.KeepOnly wanted) return keepOnly(call, wanted);
        while (true) {
            try {
                if (call.target().handle() >= 0) return onHandle(call);
                if (changesNothing(call.operation()) && !(call.target().path() + "/" + call.name()).contains("/."))
                    return onPath(call);
                synchronized (rights.names) {
                    return onPath(call);
                }
            } catch (Refusal refusal) {
                Refusal.Wish wish = refusal.wish;
                if (wish == null || !rights.ask(wish.access(), wish.subject(), wish.isDirectory(), view.asker, thread))
                    return FileReply.failure(refusal.errno);
            }
        }
    }

    private FileReply keepOnly(FileCall call, FileOperation.KeepOnly wanted) throws IOException {
        List<Long> numbers = NativeFiles.numbersOf(call);
        if (wanted.handles() < 0 || wanted.handles() > numbers.size()) return FileReply.failure(Errno.EINVAL);
        List<Long> serials = numbers.subList((int) wanted.handles(), numbers.size());
        Set<Long> kept = new HashSet<>(numbers.subList(0, (int) wanted.handles()));
        view.repeats.handlesOf(serials).forEach(kept::add);
        handles.keepOnly(kept);
        long[] both = Stream.concat(kept.stream(), serials.stream())
                .mapToLong(each -> each)
                .toArray();
        return view.disk.call(call.as(new FileOperation.KeepOnly(kept.size())).with(LastingMap.numbers(both)));
    }

    private static boolean changesNothing(FileOperation operation) {
        return operation instanceof FileOperation.Look
                || operation instanceof FileOperation.ReadLink
                || operation instanceof FileOperation.Access
                || operation instanceof FileOperation.Sync
                || (operation instanceof FileOperation.Open open && (open.flags() & O_TRUNC) == 0);
    }

    private FileReply onPath(FileCall call) throws IOException, Refusal {
        FileOperation operation = call.operation();
        if (operation instanceof FileOperation.Space)
            return view.disk.call(call.at(view.target(RawPaths.text(view.files.places.cwd()), 0), ""));
        boolean isOnEntry = operation instanceof FileOperation.Create
                || operation instanceof FileOperation.MakeDirectory
                || operation instanceof FileOperation.MakeSymbolicLink
                || operation instanceof FileOperation.Remove
                || operation instanceof FileOperation.Rename
                || operation instanceof FileOperation.Locate;
        boolean opensPlainly = operation instanceof FileOperation.Open open && (open.flags() & O_TRUNC) == 0;
        boolean looksUp = operation instanceof FileOperation.Look
                || (opensPlainly && !call.name().isEmpty());
        if (isOnEntry == call.name().isEmpty() && !looksUp) throw new Refusal(Errno.EINVAL);
        String path = WorkerView.pathOf(call.target().path(), call.name());
        String alias = rights.aliases().get(path);
        if (alias != null && view.statusOf(path) == null) {
            if (looksUp || operation instanceof FileOperation.ReadLink) return onAlias(operation, path, alias);
            // The worker has not looked first.
            if (operation instanceof FileOperation.Create) throw new Refusal(Errno.ESTALE);
        }
        if (isOnEntry) return onEntry(call, view.find(path));

        String ruled = view.ruled(path);
        view.require(Access.LOOK, Subject.at(ruled), false);
        FileCall here = call.name().isEmpty()
                ? call.at(view.target(path, call.target().id()), "")
                : view.onEntry(call, path, call.target().id());
        if (operation instanceof FileOperation.Look) return view.shown(lookFor(path, here));
        if (operation instanceof FileOperation.ReadLink || operation instanceof FileOperation.Sync)
            return view.disk.call(here);
        if (opensPlainly) {
            FileReply reply = lookFor(path, here);
            if (!reply.failed())
                return opened(new Found(path, ruled, null), (FileOperation.Open) operation, reply.copy(), null);
            return looksUp && reply.errno() != Errno.ENOENT
                    ? view.shown(view.disk.call(here.as(new FileOperation.Look())))
                    : reply;
        }
        Found found = new Found(
                path, ruled, view.make(here.as(new FileOperation.Look())).status());
        if (operation instanceof FileOperation.ListPage) return list(here, found);
        // What was judged is what is changed, even if an editor saves meanwhile.
        return onFile(here.at(view.target(path, found.existing().id()), ""), found, false);
    }

    private FileReply lookFor(String path, FileCall call) throws IOException {
        FileReply reply = view.disk.call(call);
        if (reply.failed() && reply.errno() == Errno.ENOENT) rights.noteMiss(path);
        return reply;
    }

    /** It is not listed, since ranks on this machine would not find it. */
    private static FileReply onAlias(FileOperation operation, String path, String target) {
        if (operation instanceof FileOperation.ReadLink)
            return new FileReply(0, ByteBuffer.wrap(RawText.encode(target)));
        ByteBuffer status = ByteBuffer.allocate(FileStatus.BYTES);
        FileStatus.madeUp(Integer.toUnsignedLong(path.hashCode()), FileStatus.LINK | 0777)
                .writeTo(status);
        return new FileReply(0, status.flip());
    }

    private FileReply onEntry(FileCall call, Found entry) throws IOException, Refusal {
        FileOperation operation = call.operation();
        if (operation instanceof FileOperation.Locate)
            throw new Refusal(
                    rights.decide(Access.WRITE, view.subjectOf(Access.WRITE, entry)) == Verdict.SCRATCH
                            ? Errno.EREMOTE
                            : Errno.EXDEV);
        if (operation instanceof FileOperation.Remove) return changes.remove(call, entry);
        if (operation instanceof FileOperation.Rename) return changes.rename(call, entry, otherOf(call));
        if (!(operation instanceof FileOperation.Create create)) return changes.make(call, entry);
        try {
            FileReply made = opened(entry, new FileOperation.Open(create.flags()), changes.make(call, entry), null);
            Objects.requireNonNull(handles.find(made.result())).isNew = true;
            return made;
        } catch (Refusal refusal) {
            if (refusal.errno != Errno.EEXIST || (create.flags() & Changes.O_EXCL) != 0) throw refusal;
        }
        // The worker may not have looked. If that is no plain file, ESTALE has the worker look again.
        FileStatus there = view.statusOf(entry.path());
        if (there == null || !there.isFile()) throw new Refusal(Errno.ESTALE);
        return onPath(FileCall.of(
                        new FileOperation.Open(create.flags()),
                        FileCall.Target.ofPath(entry.path().substring(1), 0))
                .numbered(call.serial()));
    }

    private Found otherOf(FileCall call) throws IOException, Refusal {
        if (call.otherName().isEmpty()) throw new Refusal(Errno.EINVAL);
        return view.find(WorkerView.pathOf(call.otherPath(), call.otherName()));
    }

    /** For what can be done by a path or by a handle. {@code isReadable} if it is a handle that can read. */
    private FileReply onFile(FileCall call, Found file, boolean isReadable) throws IOException, Refusal {
        FileOperation operation = call.operation();
        FileStatus status = file.existing();
        if (operation instanceof FileOperation.Access access) {
            boolean runsThere = view.shown(status).mode() != status.mode();
            return view.disk.call(runsThere ? call.as(new FileOperation.Access(access.mask() & ~X_OK)) : call);
        }
        if (operation instanceof FileOperation.MakeHardLink)
            return view.shown(changes.link(call, call.target(), file, otherOf(call)));
        if (operation instanceof FileOperation.Change change) return change(call, change, file, isReadable);
        if (!(operation instanceof FileOperation.Open open)) throw new Refusal(Errno.EBADF);
        if ((open.flags() & O_TRUNC) == 0)
            return opened(file, open, view.make(call).copy(), null);
        Runnable onWrite = changes.begin(file, call.target(), isReadable);
        FileReply reply = view.make(call).copy();
        emptied(file, status, onWrite);
        return opened(file, open, reply, onWrite);
    }

    private void emptied(Found file, FileStatus status, Runnable onWrite) {
        onWrite.run();
        if (rights.decide(Access.WRITE, view.subjectOf(Access.WRITE, file)) != Verdict.ALLOW) rights.makeOwn(status);
    }

    private FileReply change(FileCall call, FileOperation.Change change, Found file, boolean isReadable)
            throws IOException, Refusal {
        FileStatus status = file.existing();
        Subject subject = view.subjectOf(Access.WRITE, file);
        // Another user of this machine could put code in a directory that is opened to all.
        boolean opensDirectory = status.isDirectory() && !subject.isJobs() && change.mode() >= 0;
        Verdict verdict = view.require(
                Access.WRITE,
                opensDirectory ? new Subject(subject.path(), true, false, true) : subject,
                status.isDirectory());
        Runnable onWrite =
                change.mode() >= 0 || change.size() >= 0 ? changes.begin(file, call.target(), isReadable) : () -> {};
        boolean hidesBits = verdict != Verdict.ALLOW && status.isFile() && change.mode() >= 0;
        long mode = hidesBits ? WorkerView.withoutNewRunBits(change.mode(), status.mode()) : change.mode();
        FileReply reply =
                view.make(call.as(new FileOperation.Change(mode, change.size(), change.accessed(), change.modified())));
        if (hidesBits) view.noteMode(file.path(), status, change.mode());
        if (change.size() == 0) emptied(file, status, onWrite);
        else onWrite.run();
        Optional.ofNullable(rights.changed().get(FileIdentity.of(status))).ifPresent(view.files.undo::touch);
        return view.shown(reply);
    }

    private FileReply opened(Found place, FileOperation.Open open, FileReply reply, @Nullable Runnable onWrite)
            throws IOException, Refusal {
        OpenedFile file = OpenedFile.in(reply);
        Opened handle = handles.add(
                file.handle(),
                new Found(place.path(), ruledAfterMaking(place), file.status()),
                open.flags() & O_ACCMODE);
        handle.onWrite = onWrite;
        // Ranks here may well have closed it by the time that it is read.
        if (!view.may(Access.READ, handle.file)) rights.adoptIfWrittenHere(place.path(), file.status());
        boolean hasCopy = sentAhead.containsKey(place.path().substring(1));
        FileReply lease = FileReply.failure(Errno.ENOLCK);
        if (open.ahead() > 0 && handle.access == O_RDONLY && mayLease(handle)) {
            long bytes = isAsSent(handle, file.status()) ? 0 : Math.min(open.ahead(), FileCall.MAX_DATA);
            lease = view.disk.call(FileCall.of(
                    new FileOperation.Lease(FileCall.SHARED, bytes), FileCall.Target.ofHandle(file.handle())));
        }
        ByteBuffer leased = lease.data().duplicate();
        FileStatus status = lease.failed() ? file.status() : FileStatus.readFrom(leased);
        OpenedFile.Copy copy = !hasCopy
                ? OpenedFile.Copy.NONE
                : !lease.failed() && isAsSent(handle, status) ? OpenedFile.Copy.CURRENT : OpenedFile.Copy.SENT;
        return new OpenedFile(
                        file.handle(), view.shown(status), file.needsFlush(), copy, Math.max(0, lease.result()), leased)
                .toReply();
    }

    private String ruledAfterMaking(Found place) {
        String name = Places.name(place.path());
        return name.startsWith(".") && view.files.aside.has(place.path())
                ? Places.child(Places.parent(place.ruled()), Subject.JOBS_DOT + name.substring(1))
                : place.ruled();
    }

    private FileReply list(FileCall call, Found directory) throws IOException, Refusal {
        view.require(Access.LIST, directory);
        DirectoryPage page = DirectoryPage.in(view.make(call));
        List<DirectoryPage.Entry> shown = new ArrayList<>();
        for (DirectoryPage.Entry entry : page.entries()) {
            Optional<String> name = view.files.aside.shownName(directory.path(), entry.name());
            if (name.isPresent() && isListed(Places.child(directory.path(), name.get())))
                shown.add(new DirectoryPage.Entry(name.get(), view.shown(entry.status()), entry.extra()));
        }

        return page.with(shown.stream()).toReply();
    }

    private boolean isListed(String path) throws IOException, Refusal {
        if (!Names.isHidden(Places.name(path)) || view.files.aside.has(path)) return true;
        return rights.permissions.leadsToPermission(path)
                || rights.decide(Access.READ, Subject.at(view.ruled(path))).permits();
    }

    private FileReply onHandle(FileCall call) throws IOException, Refusal {
        FileOperation operation = call.operation();
        // A listing is closed as a handle too.
        if (operation instanceof FileOperation.Close) {
            handles.remove(call.target().handle());
            return view.disk.call(call);
        }
        Opened handle = handles.find(call.target().handle());
        if (handle == null || !call.name().isEmpty()) throw new Refusal(Errno.EBADF);
        if (operation instanceof FileOperation.Read read) return read(call, read, handle);
        if (operation instanceof FileOperation.WriteChanges) requireReading(handle);
        if (operation instanceof FileOperation.Write
                || operation instanceof FileOperation.WriteChanges
                || operation instanceof FileOperation.Allocate) return write(call, handle);
        if (operation instanceof FileOperation.Look) return view.shown(view.disk.call(call));
        if (operation instanceof FileOperation.FindCopy) return findCopy(call, handle);
        if (operation instanceof FileOperation.Lease lease) {
            if (lease.type() != FileCall.UNLOCKED && !mayLease(handle)) throw new Refusal(Errno.ENOLCK);
            // A lease for writing gives no right to read.
            return view.disk.call(call.as(new FileOperation.Lease(lease.type())));
        }
        if (operation instanceof FileOperation.OpenForLocks) {
            FileReply reply = view.make(call);
            handles.add(reply.result(), handle.file, O_WRONLY);
            return reply;
        }
        if (operation instanceof FileOperation.Sync
                || operation instanceof FileOperation.Flush
                || operation instanceof FileOperation.Lock
                || operation instanceof FileOperation.TestLock
                || operation instanceof FileOperation.LockWhole) return view.disk.call(call);
        synchronized (rights.names) {
            return onFile(call, current(call, handle), handle.access != O_WRONLY);
        }
    }

    private Found current(FileCall call, Opened handle) throws IOException, Refusal {
        return new Found(
                handle.file.path(),
                handle.file.ruled(),
                view.make(FileCall.of(new FileOperation.Look(), call.target())).status());
    }

    /** A lease holds up the user's own programs, and must not be in the way when the original is kept. */
    private boolean mayLease(Opened handle) {
        return handle.onWrite != null
                || (handle.access != O_WRONLY && (handle.mayRead || view.may(Access.READ, handle.file)));
    }

    private void requireReading(Opened handle) throws IOException, Refusal {
        if (handle.mayRead) return;
        if (!view.may(Access.READ, handle.file)) rights.adoptIfWrittenHere(handle.file.path(), handle.file.existing());
        view.require(Access.READ, handle.file);
        handle.mayRead = true;
    }

    private FileReply read(FileCall call, FileOperation.Read read, Opened handle) throws IOException, Refusal {
        // Its size is no secret, and there is nothing beyond that.
        if (!handle.mayRead
                && !view.may(Access.READ, handle.file)
                && read.offset() >= current(call, handle).existing().size()) return FileReply.of(0);
        requireReading(handle);
        return view.disk.call(call);
    }

    private FileReply write(FileCall call, Opened handle) throws IOException, Refusal {
        if (view.files.isOver()) throw new Refusal(Errno.EROFS);
        Runnable onWrite = handle.onWrite;
        if (onWrite == null) {
            synchronized (rights.names) {
                onWrite = handle.onWrite = changes.begin(
                        handle.isNew ? handle.file : current(call, handle), call.target(), handle.access != O_WRONLY);
            }
        }
        FileReply reply = view.disk.call(call);
        onWrite.run();
        return reply;
    }

    private FileReply findCopy(FileCall call, Opened handle) throws IOException, Refusal {
        if (!isAsSent(handle, current(call, handle).existing())) throw new Refusal(Errno.ESTALE);
        return new FileReply(
                0, ByteBuffer.wrap(RawText.encode(handle.file.path().substring(1))));
    }

    private boolean isAsSent(Opened handle, FileStatus now) {
        Snapshot.Original sent = sentAhead.get(handle.file.path().substring(1));
        return sent != null
                && sent.stamp().size() == now.size()
                && sent.stamp().modifiedNanos() == now.modified()
                && sent.stamp().changedNanos() == now.changed();
    }
}
