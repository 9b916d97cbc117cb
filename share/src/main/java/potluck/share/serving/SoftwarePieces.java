package potluck.share.serving;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import potluck.platform.Resources;
import potluck.protocol.files.FileService;
import potluck.share.pieces.PieceServer;

/** Reads pieces of one job's software from this machine's disk. It starts no process unless a worker asks for one. */
public final class SoftwarePieces implements PieceServer.Software, Closeable {
    public interface Starter {
        NativeFiles start() throws IOException;
    }

    private final Starter disk;
    private final Function<FileService, SoftwareService> overDisk;
    private final Resources resources = new Resources();
    private @Nullable SoftwareService service;

    public SoftwarePieces(Starter disk, Function<FileService, SoftwareService> overDisk) {
        this.disk = disk;
        this.overDisk = overDisk;
    }

    @Override
    public synchronized @Nullable ByteBuffer piece(String path, int index) throws IOException {
        if (service == null) service = overDisk.apply(resources.add(disk.start()));
        return service.piece(path, index);
    }

    @Override
    public void close() {
        resources.close();
    }
}
