package potluck.share;

import java.io.Closeable;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.channels.Channels;
import java.nio.channels.Pipe;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiPredicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import potluck.platform.Quietly;
import potluck.platform.Resources;
import potluck.platform.state.Home;
import potluck.platform.time.Scheduler;
import potluck.protocol.FrameStream;
import potluck.share.fuse.FuseFileSystem;
import potluck.share.fuse.FuseServer;
import potluck.share.live.LiveFileSystem;
import potluck.share.live.ScratchFiles;
import potluck.share.serving.NativeFiles;

/** Real FUSE mounts, each served over pipes as a worker's is over a circuit. */
final class TestMounts implements AutoCloseable {
    static final Path NATIVE = Home.installation().resolve("libexec/potluck-native");

    final Scheduler scheduler = Scheduler.ofThisMachine();
    final AtomicInteger forgotten = new AtomicInteger();
    /** Why the live mounts would have stopped their job. */
    final List<String> failures = new CopyOnWriteArrayList<>();

    private final Resources resources = new Resources();
    private final Path temp;

    interface Server {
        void serve(FrameStream frames) throws IOException;
    }

    /** {@code cut} ends it as the loss of a node would. */
    record Link(FrameStream frames, Closeable cut) {}

    /** The process {@code holder} has the job's directory at {@code point}. */
    record Live(long holder, Path point, Closeable cut) {
        Path root() {
            return Path.of("/proc/" + holder + "/root" + point);
        }
    }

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

    Live live(TestFiles served, Set<String> mountPoints) throws IOException {
        return live(
                served.directory,
                frames -> served.serve(frames, NATIVE, scheduler),
                mountPoints,
                (method, arguments) -> false);
    }

    /** {@code answers} sees each request first, by the name of its method, and says whether it has dealt with it. */
    Live live(Path directory, Server submitter, Set<String> mountPoints, BiPredicate<String, Object[]> answers)
            throws IOException {
        Link link = connect(submitter);
        String top = directory.toString().substring(1);
        Path scratch = Files.createTempDirectory(temp, "scratch");
        LiveFileSystem files = new LiveFileSystem(
                link.frames(),
                scheduler,
                new LiveFileSystem.Shape(
                        top,
                        Stream.concat(Stream.of(top), mountPoints.stream().map(point -> top + "/" + point))
                                .collect(Collectors.toSet()),
                        null),
                new ScratchFiles(
                        scratch,
                        Map.of(),
                        new HashSet<>(),
                        any -> true,
                        () -> resources.add(new NativeFiles(NATIVE, scratch))),
                Files.createTempDirectory(temp, "pages"),
                failure -> failures.add(failure.problem()));
        Live mounted = mount((FuseFileSystem) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {FuseFileSystem.class}, (proxy, method, arguments) -> {
                    if (method.getName().equals("forget")) forgotten.incrementAndGet();
                    if (answers.test(method.getName(), arguments)) return null;
                    try {
                        return method.invoke(files, arguments);
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                }));
        untilClosed(mounted.cut(), files::readReplies);
        return new Live(mounted.holder(), mounted.point().resolve(top), link.cut());
    }

    TestRank rankOn(Live worker) throws IOException {
        List<String> enter =
                new ArrayList<>(List.of("nsenter", "--preserve-credentials", "-m", "-t", "" + worker.holder()));
        // Root's mounts need no user namespace.
        if (Home.uid() != 0) enter.add("-U");
        return resources.add(new TestRank(enter, worker.point().toString()));
    }

    TestRank rankIn(Path directory) throws IOException {
        return resources.add(new TestRank(List.of(), directory.toString()));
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
        return new Live(holder.pid(), point, end);
    }

    @Override
    public void close() {
        resources.close();
        scheduler.close();
    }
}
