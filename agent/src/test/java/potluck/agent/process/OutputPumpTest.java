package potluck.agent.process;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class OutputPumpTest implements RankEvents {
    private final List<String> passed = new ArrayList<>();

    @Override
    public void output(int rank, boolean stderr, byte[] bytes, int length) {
        passed.add(rank + ":" + new String(bytes, 0, length, ISO_8859_1));
    }

    @Override
    public void started(int rank) {}

    @Override
    public void ended(int rank, int status) {}

    /** Each part is one read. {@code prompt} says whether the next is there at once. */
    private void pump(boolean prompt, String... parts) throws IOException {
        var streams = Stream.of(parts)
                .map(part -> new ByteArrayInputStream(part.getBytes(ISO_8859_1)))
                .toList();
        InputStream in = new SequenceInputStream(Collections.enumeration(streams)) {
            @Override
            public int available() {
                return prompt ? 1 : 0;
            }
        };
        new OutputPump(in, false, this).run();
    }

    @Test
    void aLineWrittenInPartsGoesOnWhole() throws IOException {
        pump(true, "12\none\ntw", "o\nend");

        assertThat(passed).containsExactly("12:one\n", "12:two\n", "12:end");
    }

    @Test
    void aPromptIsNotHeldBack() throws IOException {
        pump(false, "0\nname? ", "thanks\n");

        assertThat(passed).containsExactly("0:name? ", "0:thanks\n");
    }

    @Test
    void binaryOutputWithNoLinesLosesNothing() throws IOException {
        String data = "\0\377abc".repeat(100_000);
        pump(true, "3\n", data);

        assertThat(passed.stream().map(piece -> piece.substring(2)).collect(Collectors.joining()))
                .isEqualTo(data);
    }
}
