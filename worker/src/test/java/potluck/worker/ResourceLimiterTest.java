package potluck.worker;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ResourceLimiterTest {
    @ParameterizedTest
    @CsvSource({"'Pss: 90 kB|Pss_Anon: 40 kB|SwapPss: 2 kB', 42", "'Pss: 90 kB|SwapPss: 2 kB', 72", "'', 70"})
    void memoryIsCountedWhateverTheKernelShows(String rollup, long expected) {
        assertThat(ResourceLimiter.ownKibibytes(rollup.replace('|', '\n'), () -> "RssAnon:\t70 kB\n"))
                .isEqualTo(expected);
    }
}
