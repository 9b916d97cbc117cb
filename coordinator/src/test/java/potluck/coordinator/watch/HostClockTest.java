package potluck.coordinator.watch;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.SplittableRandom;
import java.util.function.LongUnaryOperator;
import org.junit.jupiter.api.Test;

class HostClockTest {
    private static final long SECOND = 1_000_000_000L;

    @Test
    void aClockThatIsOffAndDriftsIsAlignedWithinTheStatedError() {
        for (int seed = 0; seed < 200; seed++) {
            SplittableRandom random = new SplittableRandom(seed);
            long offset = random.nextLong(-100_000 * SECOND, 100_000 * SECOND);
            double drift = random.nextDouble(-1e-4, 1e-4);
            LongUnaryOperator theirs = ours -> ours + offset + Math.round(ours * drift);
            HostClock clock = new HostClock();
            for (int reading = 0; reading < 600; reading++) {
                long askedAt = reading < HostClock.READINGS ? reading * SECOND / 40 : reading * SECOND;
                long readAt = askedAt + random.nextLong(100_000, 3_000_000);
                clock.add(askedAt, theirs.applyAsLong(readAt), readAt + random.nextLong(100_000, 3_000_000));
            }
            HostClock.Alignment alignment = clock.alignment();
            assertThat(alignment.error()).isLessThan(2_000_000);
            for (long ours = SECOND; ours < 580 * SECOND; ours += 50 * SECOND)
                assertThat(Math.abs(alignment.toOurs(theirs.applyAsLong(ours)) - ours))
                        .as("seed %d", seed)
                        .isLessThanOrEqualTo(alignment.error());
        }
    }
}
