package potluck.share.live;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.core.RawText;
import potluck.core.workspace.Places;
import potluck.platform.Quietly;
import potluck.platform.time.Scheduler;
import potluck.protocol.FrameStream;
import potluck.protocol.files.Errno;
import potluck.protocol.files.FileCall;
import potluck.protocol.files.FileOperation;
import potluck.protocol.files.FileReply;
import potluck.protocol.files.FileStatus;
import potluck.share.fuse.FuseAnswer;
import potluck.share.fuse.FuseFileSystem;

/** The submitter's files, as a worker's ranks see them. The kernel keeps only the directories that the sandbox is built on, so nothing is ever stale. */
public final class LiveFileSystem implements FuseFileSystem {
    private static final int O_TRUNC = 01000;
    private static final int RENAME_EXCHANGE = 2;
    // The modes of fallocate(2) that punch a hole and that write zeroes.
    private static final int MAKES_ZEROES = 0x02 | 0x10;

    private final FileClient client;
    private final InodeTable nodes;
    private final Shape shape;
    private final FileLocks locks;
    private final OpenFile.Mount mount;
    private final Map<Long, OpenFile> files = new HashMap<>();
    private final Map<Long, OpenDirectory> directories = new HashMap<>();
    private long lastOpened;

    /**
     * How the sandbox is built on the mount. Paths are relative to its root.
     *
     * @param directory the job's
     * @param fixed paths that are always directories, as are those above them, since they are mounted or mounted on
     * @param sentAhead the bundle with copies of some of the files
     */
    public record Shape(
            String directory, Set<String> fixed, @Nullable Path sentAhead) {}

    /**
     * @param pages a directory of this node's that the job cannot reach
     * @param stopJob hears why the job cannot be right, such as a write that failed after the rank was told that it had not
     */
    public LiveFileSystem(
            FrameStream submitter,
            Scheduler scheduler,
            Shape shape,
            ScratchFiles scratch,
            Path pages,
            Consumer<Failure> stopJob) {
        this.shape = shape;
        client = new FileClient(submitter, scheduler, scratch);
        nodes = new InodeTable(shape.fixed());
        mount = new OpenFile.Mount(client, new HashMap<>(), new HashSet<>(), pages, shape.sentAhead(), stopJob);
        locks = new FileLocks(mount);
    }

    @Override
    public void calledBy(long thread) {
        client.calledBy(thread);
    }

    /** Needs a thread of its own. Ends with an exception when the submitter has gone. */
    public void readReplies() throws IOException {
        try {
            client.readReplies(
                    handle -> Optional.ofNullable(mount.leases().get(handle)).ifPresent(FileLease::yieldToOthers));
        } finally {
            synchronized (client) {
                files.values().forEach(file -> Quietly.close(file.node.pages));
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
        return Objects.requireNonNull(files.get(number));
    }

    private FileCall callIn(FileOperation operation, long parent, String name) {
        return FileCall.of(operation, nodes.get(parent).target()).named(name);
    }

    private static Consumer<FileReply> orFail(FuseAnswer answer, Consumer<FileReply> onSuccess) {
        return reply -> {
            if (reply.failed()) answer.fail(reply.errno());
            else onSuccess.accept(reply);
        };
    }

    private void send(FileCall call, FuseAnswer answer) {
        client.send(call, reply -> answer.fail(reply.errno()));
    }

    private void sendForEntry(FileCall call, long parent, String name, FuseAnswer answer) {
        Inode directory = nodes.get(parent);
        client.send(
                call,
                orFail(
                        answer,
                        reply -> answer.entry(nodes.found(directory, name, reply.status()).number, reply.status())));
    }

    @Override
    public void lookUp(long parent, String name, FuseAnswer answer) {
        Inode known = nodes.get(parent).children.get(name);
        if (known != null && nodes.isFixed(known)) answer.fixedEntry(known.number, madeUp(known), isMadeUp(known));
        else sendForEntry(callIn(new FileOperation.Look(), parent, name), parent, name, answer);
    }

    /** A 32-bit program may not take a larger number, and a real file is unlikely to have one so large. */
    private static FileStatus madeUp(Inode fixed) {
        return FileStatus.madeUp((1L << 32) - fixed.number, FileStatus.DIRECTORY | 0755);
    }

    /** Building a sandbox would otherwise cost a round trip for each directory on the way to each of its mounts. */
    private boolean isMadeUp(Inode fixed) {
        String path = fixed.path();
        return !path.equals(shape.directory())
                && (shape.fixed().contains(path) || !Places.isBeneath("/" + path, "/" + shape.directory()));
    }

    private void lookAtFixed(Inode node, Consumer<FileStatus> then) {
        FileStatus madeUp = madeUp(node);
        if (isMadeUp(node)) then.accept(madeUp);
        else
            client.send(
                    FileCall.of(new FileOperation.Look(), node.target()),
                    reply -> then.accept(!reply.failed() && reply.status().isDirectory() ? reply.status() : madeUp));
    }

    @Override
    public void forget(long node, long count) {
        nodes.forget(node, count);
    }

    @Override
    public void getStatus(long number, long file, FuseAnswer answer) {
        Inode node = nodes.get(number);
        if (nodes.isFixed(node)) lookAtFixed(node, answer::status);
        else client.send(FileCall.of(new FileOperation.Look(), targetOf(node, file)), statusOf(node, answer));
    }

    private FileCall.Target targetOf(Inode node, long file) {
        return files.containsKey(file) ? file(file).target() : node.targetOrSuccessor();
    }

    /** The kernel would take a change of type for damage. ESTALE has it look the name up again. */
    private static Consumer<FileReply> statusOf(Inode node, FuseAnswer answer) {
        return orFail(answer, reply -> {
            if (reply.status().type() == node.identity.type()) answer.status(reply.status());
            else answer.fail(Errno.ESTALE);
        });
    }

    @Override
    public void change(long number, long file, FileOperation.Change change, FuseAnswer answer) {
        Inode node = nodes.get(number);
        if (change.size() >= 0) node.open.forEach(OpenFile::forgetReads);
        client.sendPastLeases(() -> FileCall.of(change, targetOf(node, file)), reply -> {
            if (!reply.failed() && change.size() >= 0) changePages(node, pages -> pages.truncate(change.size()));
            statusOf(node, answer).accept(reply);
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
        send(FileCall.of(new FileOperation.Access(mask), nodes.get(number).targetOrSuccessor()), answer);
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
        sendForEntry(callIn(new FileOperation.MakeDirectory(mode), parent, name), parent, name, answer);
    }

    @Override
    public void makeSymbolicLink(long parent, String name, String target, FuseAnswer answer) {
        FileCall call = callIn(new FileOperation.MakeSymbolicLink(), parent, name)
                .with(ByteBuffer.wrap(RawText.encode(target)));
        sendForEntry(call, parent, name, answer);
    }

    @Override
    public void makeHardLink(long node, long parent, String name, FuseAnswer answer) {
        FileCall.Target to = nodes.get(parent).target();
        FileCall call = FileCall.of(
                new FileOperation.MakeHardLink(to.id()), nodes.get(node).target());
        sendForEntry(call.to(to.path(), name), parent, name, answer);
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
        client.sendPastLeases(() -> call.to(to.path(), newName), orFail(answer, reply -> {
            nodes.renamed(from, name, to, newName, (flags & RENAME_EXCHANGE) != 0);
            answer.done();
        }));
    }

    @Override
    public void remove(long parent, String name, boolean directory, FuseAnswer answer) {
        FileCall call = callIn(new FileOperation.Remove(directory), parent, name);
        client.sendPastLeases(() -> call, reply -> answer.fail(reply.errno()));
    }

    @Override
    public void open(long number, int flags, FuseAnswer answer) {
        Inode node = nodes.get(number);
        client.sendPastLeases(
                () -> FileCall.of(new FileOperation.Open(flags), node.targetOrSuccessor()), orFail(answer, reply -> {
                    if (!node.identity.equals(Inode.Identity.of(reply.status()))) {
                        if (!node.open.isEmpty()) {
                            client.send(
                                    FileCall.of(new FileOperation.Close(), FileCall.Target.ofHandle(reply.result())),
                                    closed -> {});
                            answer.fail(Errno.ESTALE);
                            return;
                        }
                        nodes.replaced(node, reply.status());
                    }
                    answer.openedFile(opened(node, flags, answer, reply));
                }));
    }

    @Override
    public void create(long parent, String name, int flags, int mode, FuseAnswer answer) {
        client.sendPastLeases(
                () -> callIn(new FileOperation.Create(flags, mode), parent, name), orFail(answer, reply -> {
                    Inode node = nodes.found(nodes.get(parent), name, reply.status());
                    answer.created(node.number, reply.status(), opened(node, flags, answer, reply));
                }));
    }

    private long opened(Inode node, int flags, FuseAnswer answer, FileReply reply) {
        files.put(++lastOpened, new OpenFile(mount, node, flags, answer.caller(), reply));
        if ((flags & O_TRUNC) != 0) changePages(node, pages -> pages.truncate(0));
        return lastOpened;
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
        client.send(
                FileCall.of(new FileOperation.Allocate(offset, length, mode), file.target()), orFail(answer, reply -> {
                    if ((mode & MAKES_ZEROES) != 0) changePages(file.node, pages -> pages.hole(offset, length));
                    answer.done();
                }));
    }

    @Override
    public void sync(long node, long file, boolean dataOnly, FuseAnswer answer) {
        if (files.containsKey(file)) file(file).sync(dataOnly, answer);
        else send(FileCall.of(new FileOperation.Sync(false), nodes.get(node).target()), answer);
    }

    @Override
    public void flush(long number, long owner, FuseAnswer answer) {
        OpenFile file = file(number);
        locks.closing(file, owner, answer, () -> file.flush(answer));
    }

    @Override
    public void release(long number) {
        Optional.ofNullable(directories.remove(number)).ifPresent(OpenDirectory::close);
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
        directories.put(++lastOpened, new OpenDirectory(client, nodes.get(node)));
        answer.openedDirectory(lastOpened);
    }

    @Override
    public void readDirectory(long node, long file, long index, int size, FuseAnswer answer) {
        Objects.requireNonNull(directories.get(file)).read(index, size, answer);
    }
}
