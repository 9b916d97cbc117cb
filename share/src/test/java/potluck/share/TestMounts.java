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
import potluck.platform.lasting.LastingProcess;
import potluck.platform.state.Home;
import potluck.platform.time.Scheduler;
import potluck.protocol.FrameStream;
import potluck.share.fuse.FuseFileSystem;
import potluck.share.fuse.FuseMount;
import potluck.share.fuse.FuseServer;
import potluck.share.live.LiveFileSystem;
import potluck.share.live.ScratchFiles;
import potluck.share.serving.NativeFiles;

/** Real FUSE mounts, each served over pipes as a worker's is over a circuit. */
final class TestMounts implements AutoCloseable {
    static final Path NATIVE = Home.installation().resolve("libexec/potluck-native");

    private static final AtomicInteger PLACES = new AtomicInteger();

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

    LastingProcess.Place newPlace() {
        return new LastingProcess.Place(NATIVE, temp.resolve("holder-" + PLACES.incrementAndGet()), 0);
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
        return live(served.directory, frames -> served.serve(frames, this), mountPoints, (method, arguments) -> false);
    }

    /** {@code answers} sees each request first, by the name of its method, and says whether it has dealt with it. */
    Live live(Path directory, Server submitter, Set<String> mountPoints, BiPredicate<String, Object[]> answers)
            throws IOException {
        Link link = connect(submitter);
        String top = directory.toString().substring(1);
        Path scratch = Files.createTempDirectory(temp, "scratch");
        Path point = Files.createTempDirectory(temp, "mount");
        FuseMount kernel = newMount(point, true);
        LiveFileSystem files = new LiveFileSystem(
                link.frames(),
                scheduler,
                new LiveFileSystem.Shape(
                        top,
                        Stream.concat(Stream.of(top), mountPoints.stream().map(each -> top + "/" + each))
                                .collect(Collectors.toSet()),
                        null,
                        point.toString()),
                new LiveFileSystem.Guests(
                        new ScratchFiles(
                                scratch,
                                Map.of(),
                                new HashSet<>(),
                                any -> true,
                                () -> resources.add(NativeFiles.start(newPlace(), scratch)),
                                kernel.notes()),
                        Files.createTempDirectory(temp, "pages"),
                        kernel.notes(),
                        () -> 0,
                        failure -> failures.add(failure.problem())));
        Live mounted = serve(kernel, point, (FuseFileSystem) Proxy.newProxyInstance(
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
        return serve(newMount(point, !files.neverChanges()), point, files);
    }

    private FuseMount newMount(Path point, boolean writable) throws IOException {
        return resources.add(
                new FuseMount(newPlace().start("mount", List.of(point.toString(), writable ? "rw" : "ro"))));
    }

    private Live serve(FuseMount kernel, Path point, FuseFileSystem files) {
        untilClosed(kernel, new FuseServer(kernel, files, scheduler, Home.uid(), Home.gid())::serve);
        return new Live(Long.parseLong(kernel.holder().location().substring("/proc/".length())), point, kernel);
    }

    @Override
    public void close() {
        resources.close();
        scheduler.close();
    }
}
