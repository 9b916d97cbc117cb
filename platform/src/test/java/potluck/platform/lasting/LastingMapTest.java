package potluck.platform.lasting;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LastingMapTest {
    private static final int OFFSET = 4096;

    @TempDir
    Path temp;

    private Map<String, ByteBuffer> foundByTheNextAgent() throws IOException {
        try (LastingMap next = LastingMap.in(temp.resolve("notes"), OFFSET)) {
            return next.all("");
        }
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void theNextAgentFindsJustWhatWasCommittedInItsOrder(long seed) throws IOException {
        Random random = new Random(seed);
        Map<String, ByteBuffer> written = new LinkedHashMap<>();
        Map<String, ByteBuffer> committed = Map.of();
        LastingMap notes = LastingMap.in(temp.resolve("notes"), OFFSET);
        for (int turn = 0; turn < 3000; turn++) {
            String key = "k\udc80" + random.nextInt(30);
            byte[] value = new byte[random.nextInt(20) == 0 ? random.nextInt(100_000) : random.nextInt(20)];
            random.nextBytes(value);
            if (random.nextInt(3) == 0) {
                notes.remove(key);
                written.remove(key);
            } else {
                notes.put(key, ByteBuffer.wrap(value));
                written.put(key, ByteBuffer.wrap(value));
            }
            if (random.nextInt(4) == 0) {
                notes.commit();
                committed = new LinkedHashMap<>(written);
            }
            if (random.nextInt(20) > 0) continue;
            assertThat(List.copyOf(foundByTheNextAgent().entrySet())).isEqualTo(List.copyOf(committed.entrySet()));
            if (random.nextBoolean()) continue;
            notes.close();
            notes = LastingMap.in(temp.resolve("notes"), OFFSET);
            written = new LinkedHashMap<>(committed);
        }
        notes.close();
        assertThat(Files.size(temp.resolve("notes")))
                .as("of 5 MB that were put")
                .isLessThan(2_500_000);
    }
}
