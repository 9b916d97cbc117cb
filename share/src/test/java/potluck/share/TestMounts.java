package potluck.share;

import java.io.Closeable;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.channels.Channels;
import java.nio.channels.Pipe;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import potluck.platform.Quietly;
import potluck.platform.Resources;
import potluck.platform.state.Home;
import potluck.platform.time.Scheduler;
import potluck.protocol.FrameStream;
import potluck.share.fuse.FuseFileSystem;
import potluck.share.fuse.FuseServer;
import potluck.share.live.LiveFileSystem;
import potluck.share.serving.LiveDirectory;

/** Real FUSE mounts, each served over pipes as a worker's is over a circuit. */
final class TestMounts implements AutoCloseable {
    static final Path NATIVE = Home.installation().resolve("libexec/potluck-native");

    final Scheduler scheduler = Scheduler.ofThisMachine();
    final AtomicInteger forgotten = new AtomicInteger();
    private final Resources resources = new Resources();
    private final Path temp;

    interface Server {
        void serve(FrameStream frames) throws IOException;
    }

    /** {@code cut} ends it as the loss of a node would. */
    record Link(FrameStream frames, Closeable cut) {}

    record Live(Path root, Closeable cut) {}

    TestMounts(Path temp) {
        this.temp = temp;
    }

    Link connect(Server server) throws IOException {
        Pipe up = Pipe.open();
        Pipe down = Pipe.open();
        Closeable cut = () -> List.<Closeable>of(up.sink(), up.source(), down.sink(), down.source())
                .forEach(Quietly::close);
        resources.add(cut);
        untilClosed(
                cut,
                () -> server.serve(
                        new FrameStream(Channels.newInputStream(up.source()), Channels.newOutputStream(down.sink()))));
        return new Link(
                new FrameStream(Channels.newInputStream(down.source()), Channels.newOutputStream(up.sink())), cut);
    }

    private void untilClosed(Closeable subject, Scheduler.Task task) {
        scheduler.run(() -> {
            try (subject) {
                task.run();
            } catch (IOException e) {
                // That is how each of these ends.
            }
        });
    }

    Live live(LiveDirectory directory, Set<String> mountPoints) throws IOException {
        Link link = connect(frames -> directory.serve(frames, NATIVE, scheduler));
        LiveFileSystem files = new LiveFileSystem(
                link.frames(), scheduler, mountPoints, Files.createTempDirectory(temp, "scratch"), (path, errno) -> {});
        Live mounted = mount((FuseFileSystem) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {FuseFileSystem.class}, (proxy, method, arguments) -> {
                    if (method.getName().equals("forget")) forgotten.incrementAndGet();
                    try {
                        return method.invoke(files, arguments);
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                }));
        untilClosed(mounted.cut(), files::readReplies);
        return new Live(mounted.root(), link.cut());
    }

    Live mount(FuseFileSystem files) throws IOException {
        Path point = Files.createTempDirectory(temp, "mount");
        Process holder = new ProcessBuilder(
                        NATIVE.toString(), "mount", point.toString(), files.neverChanges() ? "ro" : "rw")
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        Closeable end = resources.add(holder::destroyForcibly);
        FrameStream kernel = new FrameStream(holder.getInputStream(), holder.getOutputStream());
        kernel.read();
        untilClosed(end, new FuseServer(kernel, files, Home.uid(), Home.gid())::serve);
        return new Live(Path.of("/proc/" + holder.pid() + "/root" + point), end);
    }

    @Override
    public void close() {
        resources.close();
        scheduler.close();
    }
}
