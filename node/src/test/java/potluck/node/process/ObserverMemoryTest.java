package potluck.node.process;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import potluck.core.Failure;
import potluck.core.ranks.Deadlock;
import potluck.core.ranks.DeadlockFinder;
import potluck.core.ranks.Mistakes;
import potluck.core.ranks.RankState;
import potluck.core.ranks.ShortReceive;
import potluck.core.ranks.Whereabouts;
import potluck.platform.Json;
import potluck.protocol.FrameStream;

/** A rank can write anything in its observer's memory. */
class ObserverMemoryTest {
    private static final int RANKS = 3;

    @Test
    void noContentBreaksItsReadersOrReachesATerminal(@TempDir Path directory) throws IOException {
        Path path = directory.resolve("memory");
        int explained = 0;
        for (int seed = 0; seed < 150; seed++) {
            Files.write(path, garbage(new SplittableRandom(seed)));
            try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "r")) {
                List<RankState> ranks = new ArrayList<>();
                List<RankState> ends = new ArrayList<>();
                for (RankState.Depth depth : RankState.Depth.values()) {
                    for (int rank = 0; rank < RANKS; rank++) {
                        RankState state = new ObserverMemory(file).state(rank, depth, RankActivity.NONE, 0, 0);
                        if (depth == RankState.Depth.MESSAGES) ranks.add(state);
                        if (depth == RankState.Depth.END) ends.add(state);
                        if (rank == 0) assertThat(Json.write(state).length).isLessThan(FrameStream.MAX_PAYLOAD);
                    }
                }
                Stream.of(
                                Mistakes.find(ends, true, RankState.Place::module).stream(),
                                ShortReceive.explain(ends, 1, RankState.Place::module).stream(),
                                Whereabouts.explain(Failure.cannot("", "", ""), ends, RankState.Place::module).stream())
                        .flatMap(some -> some)
                        .forEach(words -> assertThat(words.render()).doesNotContain("\033"));
                Optional<Deadlock> deadlock = DeadlockFinder.find(ranks, Set.of(0, 1, 2));
                if (deadlock.isEmpty()) continue;
                explained++;
                assertThat(deadlock.get().explain(RankState.Place::module).render())
                        .doesNotContain("\033");
            }
        }
        assertThat(explained).isPositive();
    }

    /** Mostly small numbers, which lead further than random ones. Half of them have no counts that could disagree. */
    private static byte[] garbage(SplittableRandom random) {
        ByteBuffer bytes = ByteBuffer.allocate(
                        ObserverMemory.FIXED_BYTES + RANKS * ObserverMemory.PEER_BYTES + ObserverExtras.BYTES)
                .order(ByteOrder.nativeOrder());
        int end = random.nextBoolean() ? bytes.capacity() : ObserverMemory.FIXED_BYTES;
        while (bytes.position() < end) {
            int kind = random.nextInt(8);
            bytes.putInt(kind == 0 ? random.nextInt() : kind == 1 ? 0x1b1b1b1b : random.nextInt(-2, 4));
        }
        // The layout, a phase in MPI, a call that needs all, and no doubts.
        if (random.nextInt(8) > 0)
            bytes.putInt(76, RANKS)
                    .putInt(0, 2)
                    .putInt(4, 3)
                    .putInt(60, 1)
                    .putInt(64, 0)
                    .putLong(8, 1);
        return bytes.array();
    }
}
