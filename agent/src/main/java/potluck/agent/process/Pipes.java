package potluck.agent.process;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import potluck.platform.host.Commands;
import potluck.platform.state.Home;
import potluck.platform.time.Background;

/** A stock of named pipes. Java cannot make one, and running {@code mkfifo} for each job would slow its start. */
final class Pipes {
    private static final int BATCH = 96;
    private static final int LOW_WATER = 32;

    private final Path directory;
    private final Queue<Path> stock = new ConcurrentLinkedQueue<>();
    private long made;

    Pipes(Path directory) {
        this.directory = directory;
    }

    /** Puts a pipe that has never been used at {@code path}. */
    Path place(Path path) throws IOException {
        while (true) {
            Path pipe = stock.poll();
            if (stock.size() == LOW_WATER) Background.run(this::refill);
            try {
                if (pipe != null) return Files.move(pipe, path, StandardCopyOption.ATOMIC_MOVE);
            } catch (NoSuchFileException e) {
                // A cleaner of old temporary files may have taken the stock.
                if (Files.exists(pipe)) throw e;
                stock.clear();
            }
            refill();
        }
    }

    synchronized void refill() throws IOException {
        if (stock.size() > LOW_WATER) return;
        Home.makePrivate(directory);
        List<Path> batch = IntStream.range(0, BATCH)
                .mapToObj(i -> directory.resolve(Long.toString(made + i)))
                .toList();
        made += BATCH;
        Commands.Result result = Commands.run(
                Stream.concat(Stream.of("mkfifo", "-m", "600"), batch.stream().map(Path::toString))
                        .toList(),
                Map.of());
        if (!result.succeeded())
            throw new IOException(result.output().lines().findFirst().orElse("mkfifo failed"));
        stock.addAll(batch);
    }
}
