package potluck.share.live;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import potluck.core.workspace.Places;
import potluck.protocol.files.Errno;
import potluck.protocol.files.FileCall;
import potluck.protocol.files.FileOperation;
import potluck.protocol.files.FileReply;
import potluck.protocol.files.FileStatus;
import potluck.protocol.files.OpenedFile;
import potluck.share.fuse.FuseAnswer;

/**
 * Tells the kernel what has a name, and what its status is. On the way to the end of a path it answers from memory. The call at the end
 * names the whole path and its directory's id, so it fails with {@code ESTALE} if any of that was wrong, and the kernel starts again.
 */
final class LookUps {
    private static final int O_EXCL = 0200;
    private static final int O_PATH = 010000000;
    private static final int O_DIRECTORY = System.getProperty("os.arch").equals("aarch64") ? 040000 : 0200000;

    private final FileClient client;
    private final InodeTable nodes;
    private final LiveFileSystem.Shape shape;
    private final FileTable files;
    private final Walks walks;
    private final RecentStatus recent;

    LookUps(OpenFile.Mount mount, InodeTable nodes, LiveFileSystem.Shape shape, FileTable files, RecentStatus recent) {
        client = mount.client();
        this.nodes = nodes;
        this.shape = shape;
        this.files = files;
        this.recent = recent;
        walks = new Walks(mount, shape.point());
    }

    /** With 0 the request has succeeded. */
    void fail(FuseAnswer answer, int errno) {
        if (errno == Errno.ESTALE) walks.misled(answer.caller());
        answer.fail(errno);
    }

    Consumer<FileReply> orFail(FuseAnswer answer, Consumer<FileReply> onSuccess) {
        return reply -> {
            if (reply.failed()) fail(answer, reply.errno());
            else onSuccess.accept(reply);
        };
    }

    void lookUp(Inode parent, String name, FuseAnswer answer) {
        Inode known = parent.children.get(name);
        files.withdraw(answer.caller());
        if (known != null && nodes.isFixed(known)) answer.fixedEntry(known.number, madeUp(known), isMadeUp(known));
        else walks.arrive(answer.caller(), parent, name, step -> take(step, parent, name, answer));
    }

    private void take(Walks.Step step, Inode parent, String name, FuseAnswer answer) {
        client.calledBy(answer.caller());
        Inode known = parent.children.get(name);
        FileStatus seen = known == null ? null : known.lastSeen;
        boolean isDirectory = known != null && seen != null && seen.isDirectory();
        boolean wantsStatus = step.endsIn(Intent.Kind.STATUS);
        int flags = step.flags();
        boolean opens = step.endsIn(Intent.Kind.OPEN) && (flags & (O_PATH | O_DIRECTORY)) == 0;
        FileCall look = FileCall.of(new FileOperation.Look(), parent.target()).named(name);
        Consumer<FileReply> then = orFail(answer, reply -> {
            Inode node = nodes.found(parent, name, reply.status());
            if (wantsStatus && !reply.status().isLink()) walks.foundStatus(answer.caller(), node);
            walks.reach(answer.caller(), step, node);
            answer.entry(node.number, reply.status());
        });
        if (known != null
                && seen != null
                && isDirectory
                && (!step.isLast() || (wantsStatus && recent.of(known) != null))) {
            known.lookUps++;
            walks.reach(answer.caller(), step, known);
            answer.entry(known.number, seen);
        } else if (known != null && isDirectory && wantsStatus) recent.lookAtDirectory(look, known, then);
        else if (opens && createsAtOnce(flags, known)) answer.fail(Errno.ENOENT);
        else if (opens && (flags & (FileTable.O_TRUNC | O_EXCL)) == 0) open(look, parent, flags, answer);
        else client.send(look, then);
    }

    /** The kernel then asks to create it, which also opens a file that is there. It would take an open one for deleted. */
    private static boolean createsAtOnce(int flags, @Nullable Inode known) {
        return (flags & FileTable.O_CREAT) != 0
                && (known == null || (known.identity.type() == FileStatus.FILE && known.open.isEmpty()));
    }

    private void open(FileCall look, Inode parent, int flags, FuseAnswer answer) {
        FileOperation.Open open = files.opening(flags & ~FileTable.O_CREAT, parent.children.get(look.name()));
        FileTable.Asked asked = files.asking((int) open.flags(), answer.caller());
        client.send(look.as(open), orFail(answer, reply -> {
            Inode node = nodes.found(parent, look.name(), reply.status());
            if (reply.result() > 0) files.offer(node, asked, OpenedFile.in(reply));
            answer.entry(node.number, reply.status());
        }));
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

    /** {@code target} is the node, or the open file that the kernel has named. */
    void getStatus(Inode node, FileCall.Target target, FuseAnswer answer) {
        boolean isFixed = nodes.isFixed(node);
        FileStatus known = isFixed && isMadeUp(node) ? madeUp(node) : walks.takeStatus(answer.caller(), node);
        if (known == null) known = recent.of(node);
        FileCall look = FileCall.of(new FileOperation.Look(), target);
        Consumer<FileReply> then = isFixed
                ? reply ->
                        answer.status(!reply.failed() && reply.status().isDirectory() ? reply.status() : madeUp(node))
                : statusOf(node, answer);
        if (known != null) answer.status(known);
        else if (node.identity.type() == FileStatus.DIRECTORY) recent.lookAtDirectory(look, node, then);
        else client.send(look, then);
    }

    /** The kernel would take a change of type for damage. ESTALE has it look the name up again. */
    Consumer<FileReply> statusOf(Inode node, FuseAnswer answer) {
        return orFail(answer, reply -> {
            if (reply.status().type() == node.identity.type()) answer.status(reply.status());
            else fail(answer, Errno.ESTALE);
        });
    }
}
