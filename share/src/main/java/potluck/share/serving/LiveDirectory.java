package potluck.share.serving;

import java.io.IOException;
import java.nio.file.Path;
import java.util.function.Consumer;
import java.util.stream.Stream;
import potluck.platform.time.Scheduler;
import potluck.protocol.FrameStream;
import potluck.protocol.files.DirectoryPage;
import potluck.protocol.files.Errno;
import potluck.protocol.files.FileCall;
import potluck.protocol.files.FileOperation;
import potluck.protocol.files.FileReply;
import potluck.protocol.files.FileService;
import potluck.share.content.SafeNames;

/** A directory that the workers of one job may read and change. */
public final class LiveDirectory {
    private final Path root;
    private final HiddenPaths hidden;
    private final Consumer<String> onRefusal;
    // Held from looking at a path until using it, by every call that could otherwise be tricked by a rename in between.
    private final Object names = new Object();

    /** {@code onRefusal} hears of each hidden path that a worker asks for. */
    public LiveDirectory(Path root, HiddenPaths hidden, Consumer<String> onRefusal) {
        this.root = root;
        this.hidden = hidden;
        this.onRefusal = onRefusal;
    }

    /** Answers one worker. It ends with an exception when that has gone, and its locks go with it. */
    public void serve(FrameStream worker, Path nativeProgram, Scheduler scheduler) throws IOException {
        try (NativeFiles disk = new NativeFiles(nativeProgram, root)) {
            scheduler.run(() -> disk.passRecalls(worker));
            over(disk).serve(worker);
        }
    }

    FileService over(FileService disk) {
        return call -> {
            if (!(call.operation() instanceof FileOperation.Rename) && !namesHidden(call))
                return withoutHidden(disk, call, disk.call(call));
            synchronized (names) {
                return guarded(disk, call);
            }
        };
    }

    private static boolean namesHidden(FileCall call) {
        return Stream.of(call.target().path(), call.name(), call.otherPath(), call.otherName())
                .anyMatch(path -> path.startsWith(".") || path.contains("/."));
    }

    private FileReply guarded(FileService disk, FileCall call) throws IOException {
        String path = call.target().path();
        int errno = check(disk, path, call.name());
        if (errno == 0) errno = check(disk, call.otherPath(), call.otherName());
        if (errno != 0) return FileReply.failure(errno);
        FileReply reply = disk.call(call).copy();
        if (reply.failed()) return reply;
        FileOperation operation = call.operation();
        if (operation instanceof FileOperation.MakeHardLink || operation instanceof FileOperation.Rename)
            allowNew(disk, call.otherPath(), call.otherName());
        // A rename may have exchanged its two names.
        if (operation instanceof FileOperation.Rename
                || operation instanceof FileOperation.Create
                || operation instanceof FileOperation.MakeDirectory
                || operation instanceof FileOperation.MakeSymbolicLink) allowNew(disk, path, call.name());
        return withoutHidden(disk, call, reply);
    }

    private static FileReply look(FileService disk, String directory, String name) throws IOException {
        return disk.call(FileCall.of(new FileOperation.Look(), FileCall.Target.ofPath(directory, 0))
                .named(name));
    }

    /** Gives 0 if no part of that path is hidden. */
    private int check(FileService disk, String path, String last) throws IOException {
        String directory = "";
        for (String name : SafeNames.child(path, last).split("/", -1)) {
            if (HiddenNames.isHidden(name)) {
                FileReply above = look(disk, directory, "").copy();
                if (above.failed()) return above.errno();
                FileReply found = look(disk, directory, name);
                if (found.failed() && found.errno() != Errno.ENOENT) return found.errno();
                if (hidden.hides(above.status(), name, found.failed() ? null : found.status())) {
                    onRefusal.accept(SafeNames.child(directory, name));
                    return Errno.EACCES;
                }
            }
            directory = SafeNames.child(directory, name);
        }
        return 0;
    }

    private void allowNew(FileService disk, String directory, String name) throws IOException {
        if (!HiddenNames.isHidden(name)) return;
        FileReply found = look(disk, directory, name);
        if (!found.failed()) hidden.allow(found.status());
    }

    private FileReply withoutHidden(FileService disk, FileCall call, FileReply reply) throws IOException {
        if (!(call.operation() instanceof FileOperation.ListPage) || reply.failed()) return reply;
        DirectoryPage page = DirectoryPage.in(reply);
        FileReply directory = disk.call(FileCall.of(new FileOperation.Look(), call.target()));
        return page.with(page.entries().stream()
                        .filter(entry -> directory.failed()
                                ? !HiddenNames.isHidden(entry.name())
                                : !hidden.hides(directory.status(), entry.name(), entry.status())))
                .toReply();
    }
}
