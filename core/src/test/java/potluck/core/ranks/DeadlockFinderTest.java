package potluck.core.ranks;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Seeded programs of sends and receives run on a model of MPI, and the finder looks after every move. */
class DeadlockFinderTest {
    private static final RankState.Call CALL = new RankState.Call("MPI", RankState.Place.UNKNOWN);

    private static final int NONE = -1;

    private record Step(boolean sends, int peer, int tag, boolean eager) {}

    private record Message(int from, int to, int tag) {}

    private static final class Model {
        final List<Deque<Step>> programs = new ArrayList<>();
        final List<Message> sent = new ArrayList<>();
        final List<Message> received = new ArrayList<>();
        final List<Message> pending = new ArrayList<>();
        // The message of each rank's current send, once that has begun.
        final Map<Integer, Message> sending = new HashMap<>();

        Model(SplittableRandom random) {
            int size = random.nextInt(2, 5);
            List<List<Step>> steps =
                    Stream.<List<Step>>generate(ArrayList::new).limit(size).toList();
            for (int i = random.nextInt(1, 8); i > 0; i--) {
                int from = random.nextInt(size);
                int to = (from + random.nextInt(1, size)) % size;
                int tag = random.nextInt(4) * 7 / 2;
                int slip = random.nextInt(12);
                steps.get(from).add(new Step(true, to, tag, random.nextBoolean()));
                steps.get(to)
                        .add(
                                slip == 0 ? 0 : steps.get(to).size(),
                                new Step(
                                        false,
                                        slip == 1 ? RankState.ANY : from,
                                        slip == 2 ? tag + 1 : slip == 3 ? RankState.ANY : tag,
                                        false));
            }
            steps.forEach(each -> programs.add(new ArrayDeque<>(each)));
            IntStream.range(0, size).forEach(this::enter);
        }

        private void enter(int rank) {
            Step step = programs.get(rank).peek();
            if (step == null || !step.sends()) return;
            Message message = new Message(rank, step.peer(), step.tag());
            sending.put(rank, message);
            sent.add(message);
            pending.add(message);
        }

        private OptionalInt match(int rank, Step step) {
            return IntStream.range(0, pending.size())
                    .filter(i -> pending.get(i).to() == rank
                            && (step.peer() < 0 || step.peer() == pending.get(i).from())
                            && (step.tag() < 0 || step.tag() == pending.get(i).tag()))
                    .findFirst();
        }

        @SuppressWarnings("ReferenceEquality") // Two messages can be alike.
        boolean canMove(int rank) {
            Step step = programs.get(rank).peek();
            if (step == null) return false;
            return step.sends()
                    ? step.eager() || pending.stream().noneMatch(each -> each == sending.get(rank))
                    : match(rank, step).isPresent();
        }

        void move(int rank) {
            Step step = programs.get(rank).pop();
            if (!step.sends()) received.add(pending.remove(match(rank, step).orElseThrow()));
            enter(rank);
        }

        /** A send that MPI buffers returns at once, so no two looks find a rank in the same one. */
        Set<Integer> still() {
            return IntStream.range(0, programs.size())
                    .filter(rank -> programs.get(rank).stream().limit(1).noneMatch(Step::eager))
                    .boxed()
                    .collect(Collectors.toSet());
        }

        /** The ranks that it finds stuck, while {@code busy} is in doubt or, with {@code computes}, on its way to its next call. */
        List<Integer> find(int busy, boolean computes) {
            List<RankState> ranks = IntStream.range(0, programs.size())
                    .mapToObj(rank -> stateOf(rank, rank == busy && !computes))
                    .toList();
            Set<Integer> still = new HashSet<>(still());
            if (computes) still.remove(busy);
            Optional<Deadlock> found = DeadlockFinder.find(ranks, still);
            if (found.isPresent())
                assertThat(ClosedGroup.mayBeAmong(ranks, still)).isTrue();
            return found.map(Deadlock::ranks).orElse(List.of());
        }

        private RankState stateOf(int rank, boolean inDoubt) {
            List<RankState.Channel> channels = new ArrayList<>();
            for (int peer = 0; peer < programs.size(); peer++) {
                for (int index = 0; index < RankState.CHANNELS; index++) {
                    long[] out = keys(sent, rank, peer, index);
                    long[] in = keys(received, peer, rank, index);
                    channels.add(new RankState.Channel(
                            peer,
                            index,
                            out.length,
                            in.length,
                            Arrays.stream(out).sum(),
                            Arrays.stream(in).sum(),
                            out.length == 0 ? 0 : out[out.length - 1],
                            1,
                            CALL));
                }
            }
            List<RankState.Operation> awaited = programs.get(rank).stream()
                    .limit(1)
                    .map(step -> new RankState.Operation(
                            step.sends() ? RankState.Kind.SEND : RankState.Kind.RECEIVE,
                            true,
                            false,
                            CALL,
                            step.peer(),
                            step.tag(),
                            RankState.WORLD,
                            0,
                            1))
                    .toList();
            return new RankState(
                    rank,
                    RankState.Phase.IN_MPI,
                    0,
                    CALL,
                    0,
                    awaited.isEmpty() ? RankState.Needs.FINALIZE : RankState.Needs.ALL,
                    awaited,
                    new RankState.Messages(inDoubt, channels, List.of()),
                    null,
                    null,
                    null,
                    null);
        }

        private static long[] keys(List<Message> messages, int from, int to, int index) {
            return messages.stream()
                    .filter(each -> each.from() == from && each.to() == to && each.tag() % RankState.CHANNELS == index)
                    .mapToLong(each -> (long) RankState.WORLD << Integer.SIZE | each.tag())
                    .toArray();
        }
    }

    @Test
    void neverCriesWolfAndFindsNearlyEveryDeadlock() {
        int deadlocks = 0;
        int found = 0;
        int foundEarly = 0;
        for (int seed = 0; seed < 4000; seed++) {
            SplittableRandom random = new SplittableRandom(seed);
            Model model = new Model(random);
            Set<Integer> accused = new HashSet<>();
            while (true) {
                int[] free = IntStream.range(0, model.programs.size())
                        .filter(model::canMove)
                        .toArray();
                if (free.length == 0) break;
                accused.addAll(model.find(NONE, false));
                accused.addAll(model.find(random.nextInt(model.programs.size()), true));
                int mover = free[random.nextInt(free.length)];
                assertThat(accused).as("seed %d", seed).doesNotContain(mover);
                model.move(mover);
            }
            boolean isStuck = !model.programs.stream().allMatch(Deque::isEmpty);
            boolean isFound = !model.find(NONE, false).isEmpty();
            assertThat(isStuck || !isFound).as("seed %d", seed).isTrue();
            assertThat(model.find(0, false)).doesNotContain(0);
            if (!accused.isEmpty()) foundEarly++;
            if (isStuck) deadlocks++;
            if (isFound) found++;
        }
        // It cannot always tell apart messages whose tags share a channel.
        assertThat(deadlocks).isGreaterThan(500);
        assertThat(foundEarly).as("those found while other ranks could go on").isGreaterThan(100);
        assertThat(found).isGreaterThan(deadlocks * 95 / 100);
    }
}
