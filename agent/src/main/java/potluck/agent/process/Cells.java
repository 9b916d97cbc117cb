package potluck.agent.process;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import potluck.core.NodeId;
import potluck.platform.Quietly;
import potluck.platform.state.Home;
import potluck.platform.time.Background;

/** Makes the {@link Cell}s of one agent. */
public final class Cells {
    private final Path directory;
    private final Mark mark;
    private final Pipes pipes;
    private final Watchdog watchdog;
    private final AtomicInteger made = new AtomicInteger();

    /** First ends whatever an earlier run of this node's agent left. */
    public Cells(Home home, NodeId node, Consumer<Runnable> loop, Runnable onStall) {
        directory = home.runtimeDir().resolve("jobs");
        mark = Mark.of(node);
        mark.endProcesses(Duration.ZERO);
        Quietly.deleteTree(directory);
        pipes = new Pipes(directory.resolve("pipes"));
        watchdog = new Watchdog(mark, loop, onStall);
        Background.run(pipes::refill);
    }

    /** A cell for {@code ranks} ranks, each of which ends its set-up by running {@code rankScript}. */
    public Cell open(int ranks, String rankScript, RankEvents events) throws IOException {
        int number = made.incrementAndGet();
        Cell cell = new Cell(directory.resolve(Integer.toString(number)), mark.forJob(number), pipes, watchdog, events);
        try {
            cell.furnish(ranks, rankScript);
            return cell;
        } catch (IOException e) {
            cell.close();
            throw e;
        }
    }
}
