package potluck.worker;

import java.io.Closeable;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import potluck.platform.lasting.LastingProcess;
import potluck.platform.state.Home;
import potluck.platform.time.Scheduler;
import potluck.share.fuse.FuseFileSystem;
import potluck.share.fuse.FuseMount;
import potluck.share.fuse.FuseServer;

/** A mount, and the thread that answers its requests. */
final class ServedMount implements Closeable {
    private final FuseMount mount;
    private final CompletableFuture<Boolean> stopped = new CompletableFuture<>();
    private volatile Consumer<IOException> onLoss;

    /** {@code onLoss} hears why nothing is answered any more. Calls into the mount then wait until it is closed or taken up. */
    ServedMount(FuseMount mount, FuseFileSystem files, Scheduler scheduler, Consumer<IOException> onLoss) {
        this.mount = mount;
        this.onLoss = onLoss;
        FuseServer server = new FuseServer(mount, files, scheduler, Home.uid(), Home.gid());
        scheduler.run(() -> {
            try {
                server.serve();
            } catch (IOException e) {
                lose(e);
            } catch (RuntimeException e) {
                close();
                lose(new IOException(e));
                throw e;
            } finally {
                stopped.complete(true);
            }
        });
    }

    /** For a later job. */
    void onLoss(Consumer<IOException> hearer) {
        onLoss = hearer;
    }

    void lose(IOException error) {
        onLoss.accept(error);
        mount.pause();
    }

    LastingProcess holder() {
        return mount.holder();
    }

    boolean isServed() {
        return !stopped.isDone() && holder().isAlive();
    }

    /** For another session to take up. Its streams to the submitter must be closed. */
    void leave() {
        mount.pause();
        stopped.join();
        mount.leave();
    }

    @Override
    public void close() {
        mount.close();
    }
}
