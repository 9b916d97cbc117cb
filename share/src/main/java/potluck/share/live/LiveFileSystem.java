package potluck.share.live;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.core.RawText;
import potluck.platform.lasting.LastingMap;
import potluck.platform.time.Scheduler;
import potluck.protocol.FrameStream;
import potluck.protocol.files.Errno;
import potluck.protocol.files.FileCall;
import potluck.protocol.files.FileOperation;
import potluck.protocol.files.FileReply;
import potluck.protocol.files.OpenedFile;
import potluck.share.fuse.FuseAnswer;
import potluck.share.fuse.FuseFileSystem;

/** The submitter's files, as a worker's ranks see them. The kernel keeps only the directories that the sandbox is built on, so nothing is ever stale. */
public final class LiveFileSystem implements FuseFileSystem {

    private static final int X_OK = 1;
    private static final int RENAME_EXCHANGE = 2;
    private static final String BEGUN = "!";
    // The modes of fallocate(2) that punch a hole and that write zeroes.
    private static final int MAKES_ZEROES = 0x02 | 0x10;

    private final FileClient client;
    private final InodeTable nodes;
    private final FileLocks locks;
    private final OpenFile.Mount mount;
    private final FileTable files;
    private final LookUps lookUps;
    private final ScratchFiles scratch;
    private final String directory;
    private final boolean resumes;

    /**
     * How the sandbox is built on the mount. Paths are relative to its root.
     *
     * @param directory the job's
     * @param fixed paths that are always directories, as are those above them, since they are mounted or mounted on
     * @param sentAhead the bundle with copies of some of the files
     * @param point where the mount is, outside any sandbox
     */
    public record Shape(
            String directory, Set<String> fixed, @Nullable Path sentAhead, String point) {}

    /**
     * What the mount has of its job on this node.
     *
     * @param pages a directory of this node's that the job cannot reach
     * @param notes those of the mount, with what an earlier agent has left
     * @param mpiCalls rises whenever a rank here makes an MPI call
     * @param stop hears why the job cannot be right, such as a write that failed after the rank was told that it had not
     */
    public record Guests(
            ScratchFiles scratch, Path pages, LastingMap notes, LongSupplier mpiCalls, Consumer<Failure> stop) {}

    public LiveFileSystem(FrameStream submitter, Scheduler scheduler, Shape shape, Guests job) {
        LastingMap notes = job.notes();
        resumes = notes.get(BEGUN) != null;
        notes.put(BEGUN);
        scratch = job.scratch();
        directory = shape.directory();
        client = new FileClient(submitter, scheduler, scratch, notes);
        nodes = new InodeTable(shape.fixed(), notes);
        mount = new OpenFile.Mount(
                client,
                notes,
                new FileLeases(client),
                new HashSet<>(),
                new HashSet<>(),
                job.pages(),
                shape.sentAhead(),
                job.stop());
        RecentStatus recent = new RecentStatus(client, job.mpiCalls());
        files = new FileTable(mount, nodes, recent);
        locks = new FileLocks(mount, files);
        lookUps = new LookUps(mount, nodes, shape, files, recent);
    }

    @Override
    public void takeUp(List<Long> serials, Runnable repeat) {
        if (!resumes) {
            repeat.run();
            return;
        }
        List<Long> handles = Stream.concat(files.handles().stream(), locks.handles(files).stream())
                .toList();
        scratch.keepOnly(handles, serials);
        OpenFile.sendEarlyWritesAgain(mount, files);
        repeat.run();
        files.files().forEach(OpenFile::endEarlierLease);
        client.resume(handles);
    }

    @Override
    public void calledBy(long thread) {
        client.calledBy(thread);
    }

    /** Needs a thread of its own. Ends with an exception when the submitter has gone. */
    public void readReplies() throws IOException {
        try {
            client.readReplies(mount.leases()::recall);
        } finally {
            synchronized (client) {
                files.closePages();
            }
        }
    }

    @Override
    public boolean neverChanges() {
        return false;
    }

    @Override
    public void inTurn(Runnable request) throws IOException {
        client.inTurn(request);
    }

    private OpenFile file(long number) {
        return files.file(number);
    }

    private FileCall callIn(FileOperation operation, long parent, String name) {
        return FileCall.of(operation, nodes.get(parent).target()).named(name);
    }

    private Consumer<FileReply> orFail(FuseAnswer answer, Consumer<FileReply> onSuccess) {
        return lookUps.orFail(answer, onSuccess);
    }

    private void makeEntry(FileCall call, long parent, String name, FuseAnswer answer) {
        Inode directory = nodes.get(parent);
        client.change(
                call,
                answer,
                orFail(
                        answer,
                        reply -> answer.entry(nodes.found(directory, name, reply.status()).number, reply.status())));
    }

    @Override
    public void lookUp(long parent, String name, FuseAnswer answer) {
        lookUps.lookUp(nodes.get(parent), name, answer);
    }

    @Override
    public void forget(long node, long count) {
        nodes.forget(node, count);
    }

    @Override
    public void getStatus(long number, long file, FuseAnswer answer) {
        Inode node = nodes.get(number);
        lookUps.getStatus(node, targetOf(node, file), answer);
    }

    private FileCall.Target targetOf(Inode node, long number) {
        OpenFile file = files.find(number);
        return file != null ? file.target() : node.targetOrSuccessor();
    }

    @Override
    public void change(long number, long file, FileOperation.Change change, FuseAnswer answer) {
        Inode node = nodes.get(number);
        if (change.size() >= 0) node.open.forEach(OpenFile::forgetReads);
        client.changePastLeases(() -> FileCall.of(change, targetOf(node, file)), answer, reply -> {
            if (!reply.failed() && change.size() >= 0) changePages(node, pages -> pages.truncate(change.size()));
            lookUps.statusOf(node, answer).accept(reply);
        });
    }

    private static void changePages(Inode node, OpenFile.PageChange change) {
        if (node.pages != null) node.open.get(0).changePages(change);
    }

    @Override
    public void readLink(long node, FuseAnswer answer) {
        client.send(
                FileCall.of(new FileOperation.ReadLink(), nodes.get(node).targetOrSuccessor()),
                orFail(answer, reply -> answer.bytes(reply.data())));
    }

    @Override
    public void access(long number, int mask, FuseAnswer answer) {
        // Each rank enters the job's directory, as its user has done.
        if (mask == X_OK
                && nodes.isFixed(nodes.get(number))
                && nodes.get(number).path().equals(directory)) answer.done();
        else
            client.send(
                    FileCall.of(
                            new FileOperation.Access(mask), nodes.get(number).targetOrSuccessor()),
                    reply -> lookUps.fail(answer, reply.errno()));
    }

    @Override
    public void space(FuseAnswer answer) {
        client.send(FileCall.of(new FileOperation.Space(), nodes.get(ROOT).target()), orFail(answer, reply -> {
            long[] counts = new long[5];
            reply.data().asLongBuffer().get(counts);
            answer.space((int) reply.result(), counts);
        }));
    }

    @Override
    public void makeDirectory(long parent, String name, int mode, FuseAnswer answer) {
        makeEntry(callIn(new FileOperation.MakeDirectory(mode), parent, name), parent, name, answer);
    }

    @Override
    public void makeSymbolicLink(long parent, String name, String target, FuseAnswer answer) {
        FileCall call = callIn(new FileOperation.MakeSymbolicLink(), parent, name)
                .with(ByteBuffer.wrap(RawText.encode(target)));
        makeEntry(call, parent, name, answer);
    }

    @Override
    public void makeHardLink(long node, long parent, String name, FuseAnswer answer) {
        FileCall.Target to = nodes.get(parent).target();
        FileCall call = FileCall.of(
                new FileOperation.MakeHardLink(to.id()), nodes.get(node).target());
        makeEntry(call.to(to.path(), name), parent, name, answer);
    }

    @Override
    public void rename(long parent, String name, long newParent, String newName, int flags, FuseAnswer answer) {
        Inode from = nodes.get(parent);
        Inode to = nodes.get(newParent);
        if (nodes.isFixed(from.children.get(name)) || nodes.isFixed(to.children.get(newName))) {
            answer.fail(Errno.EBUSY);
            return;
        }
        FileCall call = callIn(new FileOperation.Rename(flags, to.identity.id()), parent, name);
        client.changePastLeases(() -> call.to(to.path(), newName), answer, orFail(answer, reply -> {
            nodes.renamed(from, name, to, newName, (flags & RENAME_EXCHANGE) != 0);
            answer.done();
        }));
    }

    @Override
    public void remove(long parent, String name, boolean directory, FuseAnswer answer) {
        FileCall call = callIn(new FileOperation.Remove(directory), parent, name);
        client.changePastLeases(() -> call, answer, reply -> lookUps.fail(answer, reply.errno()));
    }

    @Override
    public void open(long number, int flags, FuseAnswer answer) {
        Inode node = nodes.get(number);
        Optional<Long> opened = files.claim(answer.caller(), node, flags);
        if (opened.isPresent()) {
            answer.openedFile(opened.get());
            return;
        }
        FileOperation.Open open = files.opening(flags, node);
        FileTable.Asked asked = files.asking(flags, answer.caller());
        Supplier<FileCall> call = () -> FileCall.of(open, node.targetOrSuccessor());
        Consumer<FileReply> then = orFail(answer, reply -> opened(node, asked, OpenedFile.in(reply), answer));
        if ((flags & FileTable.O_TRUNC) != 0) client.changePastLeases(call, answer, then);
        else client.sendPastLeases(call, then);
    }

    /** Another file may have taken the node's name meanwhile. */
    private void opened(Inode node, FileTable.Asked asked, OpenedFile reply, FuseAnswer answer) {
        boolean isAnother = !node.identity.equals(Inode.Identity.of(reply.status()));
        if (isAnother && !node.open.isEmpty()) {
            client.send(FileCall.of(new FileOperation.Close(), FileCall.Target.ofHandle(reply.handle())), closed -> {});
            lookUps.fail(answer, Errno.ESTALE);
            return;
        }
        if (isAnother) nodes.replaced(node, reply.status());
        answer.openedFile(files.add(node, asked, reply));
    }

    @Override
    public void create(long parent, String name, int flags, int mode, FuseAnswer answer) {
        FileTable.Asked asked = files.asking(flags, answer.caller());
        client.changePastLeases(
                () -> callIn(new FileOperation.Create(flags, mode), parent, name), answer, orFail(answer, reply -> {
                    Inode node = nodes.found(nodes.get(parent), name, reply.status());
                    answer.created(node.number, reply.status(), files.add(node, asked, OpenedFile.in(reply)));
                }));
    }

    @Override
    public void read(long node, long file, long offset, int size, boolean toCache, FuseAnswer answer) {
        file(file).read(offset, size, toCache, answer);
    }

    @Override
    public void write(long file, Write write, FuseAnswer answer) {
        file(file).write(write, answer);
    }

    @Override
    public void allocate(long number, long offset, long length, int mode, FuseAnswer answer) {
        OpenFile file = file(number);
        file.forgetReads();
        client.change(
                FileCall.of(new FileOperation.Allocate(offset, length, mode), file.target()),
                answer,
                orFail(answer, reply -> {
                    if ((mode & MAKES_ZEROES) != 0) changePages(file.node, pages -> pages.hole(offset, length));
                    answer.done();
                }));
    }

    @Override
    public void sync(long node, long file, boolean dataOnly, FuseAnswer answer) {
        if (files.find(file) != null) file(file).sync(dataOnly, answer);
        else client.sync(nodes.get(node).target(), false, answer::fail);
    }

    @Override
    public void flush(long number, long owner, FuseAnswer answer) {
        OpenFile file = file(number);
        locks.closing(file, owner, answer, () -> file.flush(answer));
    }

    @Override
    public void release(long number) {

        OpenFile file = files.remove(number);
        if (file == null) return;
        locks.releaseAll(file);
        file.close();
    }

    @Override
    public void lock(long file, Lock lock, boolean waits, FuseAnswer answer) {
        locks.lock(file(file), lock, waits, answer);
    }

    @Override
    public void testLock(long file, Lock lock, FuseAnswer answer) {
        locks.test(file(file), lock, answer);
    }

    @Override
    public void openDirectory(long node, FuseAnswer answer) {
        answer.openedDirectory(files.addDirectory(nodes.get(node)));
    }

    @Override
    public void readDirectory(long node, long file, long index, int size, FuseAnswer answer) {
        files.directory(file).read(index, size, answer);
    }
}
