package potluck.share.serving;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import potluck.platform.Resources;
import potluck.protocol.files.FileCall;
import potluck.protocol.files.FileReply;
import potluck.protocol.files.FileService;
import potluck.share.pieces.PieceServer;

/**
 * One job's software, for all its workers. They take turns, since most want the same, which is then listed or hashed only
 * once. It starts no process unless one of them asks. Its replies last.
 */
public final class ServedSoftware implements FileService, PieceServer.Software, Closeable {
    public interface Starter {
        NativeFiles start() throws IOException;
    }

    private final Starter disk;
    private final Function<FileService, SoftwareService> overDisk;
    private final Resources resources = new Resources();
    private @Nullable SoftwareService service;

    public ServedSoftware(Starter disk, Function<FileService, SoftwareService> overDisk) {
        this.disk = disk;
        this.overDisk = overDisk;
    }

    private SoftwareService service() throws IOException {
        if (service == null) service = overDisk.apply(resources.add(disk.start()));
        return service;
    }

    @Override
    public synchronized FileReply call(FileCall call) throws IOException {
        return service().call(call);
    }

    @Override
    public synchronized @Nullable ByteBuffer piece(String path, int index) throws IOException {
        return service().piece(path, index);
    }

    @Override
    public void close() {
        resources.close();
    }
}
