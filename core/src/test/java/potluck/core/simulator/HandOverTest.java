package potluck.core.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import potluck.core.job.HandOver;

/** Hands jobs over while connections break and either node crashes, at any point. */
class HandOverTest {
    private static final int SEEDS = 20_000;

    /** One job, its submitter and its taker. */
    private static final class World {
        final Random random;
        final BiFunction<HandOver, HandOver.Event, HandOver.Next> rules;
        final Set<HandOver.Effect> told = EnumSet.noneOf(HandOver.Effect.class);
        final Deque<HandOver.Event> events = new ArrayDeque<>();
        HandOver stage = HandOver.SENDING;
        HandOver saved = HandOver.DROPPED;
        boolean hasCommand = true;
        boolean hasFaults = true;
        // Offers that are still on their way.
        int late;
        boolean isInJournal;
        final boolean isBad;

        World(long seed, BiFunction<HandOver, HandOver.Event, HandOver.Next> rules) {
            random = new Random(seed * 0x9E3779B97F4A7C15L);
            this.rules = rules;
            isBad = random.nextInt(4) == 0;
        }

        boolean fault() {
            return hasFaults && random.nextInt(4) == 0;
        }

        World run() {
            events.add(fault() ? HandOver.Event.CUT : HandOver.Event.SENT);
            for (int meeting = 0; meeting < 8; meeting++) {
                while (!events.isEmpty()) take(events.remove());
                hasCommand = false;
                for (; late > 0 && !fault(); late--) isInJournal |= !isBad;
                hasFaults = meeting < 5;
                events.add(HandOver.Event.MET);
            }
            return this;
        }

        void take(HandOver.Event event) {
            HandOver.Next next = rules.apply(stage, event);
            stage = next.stage();
            for (HandOver.Effect effect : next.effects()) {
                if (fault()) {
                    stage = saved;
                    hasCommand = false;
                    events.clear();
                    return;
                }
                switch (effect) {
                    case SAVE, DROP -> saved = stage;
                    case OFFER -> events.add(offer());
                    default -> {
                        if (hasCommand) told.add(effect);
                    }
                }
            }
        }

        HandOver.Event offer() {
            if (fault()) {
                late += random.nextInt(2);
                return HandOver.Event.CUT;
            }
            isInJournal |= !isBad;
            return fault() ? HandOver.Event.CUT : isBad ? HandOver.Event.REFUSED : HandOver.Event.ACCEPTED;
        }

        boolean isSound() {
            return saved == (isInJournal ? HandOver.TAKEN : HandOver.DROPPED)
                    && (!told.contains(HandOver.Effect.TELL_TAKEN) || isInJournal)
                    && (!told.contains(HandOver.Effect.TELL_NO_JOB) || !isInJournal)
                    && (!told.contains(HandOver.Effect.TELL_DOUBT) || isInJournal || isBad);
        }
    }

    private static List<World> worlds(BiFunction<HandOver, HandOver.Event, HandOver.Next> rules) {
        return IntStream.range(0, SEEDS)
                .mapToObj(seed -> new World(seed, rules).run())
                .toList();
    }

    @Test
    void aJobEndsUpOnItsTakerOrNowhereAndItsSubmitterKnowsWhich() {
        List<World> worlds = worlds(HandOver::on);
        assertThat(IntStream.range(0, SEEDS).filter(seed -> !worlds.get(seed).isSound()))
                .as("unsound seeds")
                .isEmpty();
        assertThat(worlds.stream().flatMap(world -> world.told.stream()).distinct())
                .hasSize(3);
    }

    @Test
    void offeringBeforeSavingIsCaught() {
        assertThat(worlds((stage, event) -> stage == HandOver.SENDING && event == HandOver.Event.SENT
                        ? new HandOver.Next(HandOver.OFFERED, List.of(HandOver.Effect.OFFER, HandOver.Effect.SAVE))
                        : stage.on(event)))
                .anyMatch(world -> !world.isSound());
    }

    @Test
    void takingACutForARefusalIsCaught() {
        assertThat(worlds((stage, event) -> stage.on(event == HandOver.Event.CUT ? HandOver.Event.REFUSED : event)))
                .anyMatch(world -> !world.isSound());
    }
}
