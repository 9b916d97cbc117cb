package potluck.share.mount;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import potluck.platform.RawPaths;
import potluck.platform.state.Home;
import potluck.protocol.files.FileCall;
import potluck.protocol.files.FileOperation;
import potluck.protocol.files.FileReply;
import potluck.protocol.files.FileService;
import potluck.share.content.SafeNames;

/** Finds out whether this node already has the submitter's directory, at the same path, over NFS. */
public final class NfsProof {
    private static final int O_WRONLY_AND_EXCL = 0201;

    private NfsProof() {}

    /**
     * The submitter makes a file there, which must appear here as this user's own. So it is the same directory, and the
     * ranks gain no right to it that the submitter lacks, and lose none that the submitter has.
     */
    public static boolean holds(Path directory, FileService submitter, MountGuard guard) throws IOException {
        if (!asks(
                directory, guard, pulse -> Files.getFileStore(directory).type().startsWith("nfs"))) return false;
        String name = ".potluck-" + SafeNames.unique();
        FileCall.Target root = FileCall.Target.ofPath(RawPaths.text(directory).substring(1), 0);
        FileReply made = submitter.call(FileCall.of(new FileOperation.Create(O_WRONLY_AND_EXCL, 0600), root)
                .named(name));
        if (made.failed()) return false;
        var unused = submitter.call(FileCall.of(new FileOperation.Close(), FileCall.Target.ofHandle(made.result())));
        boolean isOurs = asks(
                directory,
                guard,
                pulse -> directory.toRealPath().equals(directory)
                        && Files.getAttribute(directory.resolve(name), "unix:uid", LinkOption.NOFOLLOW_LINKS)
                                .equals(Home.uid()));
        unused = submitter.call(
                FileCall.of(new FileOperation.Remove(false), root).named(name));
        return isOurs;
    }

    private static boolean asks(Path directory, MountGuard guard, MountGuard.Work<Boolean> question) {
        try {
            return guard.run(directory, guard.timeouts().mount(), question);
        } catch (IOException e) {
            return false;
        }
    }
}
