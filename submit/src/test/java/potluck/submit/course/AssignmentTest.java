package potluck.submit.course;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static potluck.platform.Fixtures.failureOf;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import potluck.platform.Fixtures;

class AssignmentTest {
    private static final String CLEAN = """
            run = "./pi"
            time = "5s"
            tolerance = 1e-3
            ignore = '^Time:'
            [[case]]
            ranks = 2
            arguments = "1000"
            prints = "pi is 3.1416 on 2 ranks"
            [[case]]
            time = "1m"
            any_order = true
            expected = "two.txt"
            """;

    @TempDir
    Path directory;

    private Assignment read(byte[] bytes) {
        try {
            Files.writeString(directory.resolve("two.txt"), "\uFEFFrank 9: 1.0\r\nrank 10: 2.0\r\n");
            return Assignment.read(Files.write(directory.resolve("a.toml"), bytes));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Test
    void aCaseHasWhatItLacksFromTheTopHoweverTheFileWasSaved() {
        for (byte[] bytes : List.of(
                CLEAN.getBytes(UTF_8),
                CLEAN.getBytes(UTF_16),
                ("\uFEFF"
                                + CLEAN.replace("\n", "\r\n")
                                        .replace(" = ", "\u00a0= ")
                                        .strip())
                        .getBytes(UTF_8),
                CLEAN.replace('\n', '\r').getBytes(UTF_8))) {
            List<Assignment.Case> cases = read(bytes).cases();
            assertThat(cases).extracting(Assignment.Case::command).containsExactly("./pi 1000", "./pi");
            assertThat(cases)
                    .extracting(Assignment.Case::time)
                    .containsExactly(Duration.ofSeconds(5), Duration.ofMinutes(1));
            assertThat(cases.get(1).expectation().faultIn("rank 10: 2.0001\nrank 9: 1"))
                    .isEmpty();
        }
    }

    @ParameterizedTest
    @CsvSource({
        "pi is 3.1416 on 2 ranks, true",
        "'  pi  is 3.14159 on 2 ranks\n\nTime: 3 s\n', true",
        "pi is 0.31416D+01 on 2 ranks, true",
        "pi is 3.143 on 2 ranks, false",
        "pi is 3.1416 on 2.0001 ranks, false",
        "pi is nan on 2 ranks, false",
        "pi is 1e999999999 on 2 ranks, false",
        "'pi is 3.1416 on 2 ranks\nmore', false",
        "'', false"
    })
    void numbersMayDifferByTheToleranceAndNothingElseMay(String output, boolean isRight) {
        assertThat(read(CLEAN.getBytes(UTF_8))
                        .cases()
                        .get(0)
                        .expectation()
                        .faultIn(output)
                        .isEmpty())
                .isEqualTo(isRight);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "ranks = 2 | rank = 2 | line 6 | 'ranks'",
                "ranks = 2 | ranks = \"2\" | line 6 | ranks = 4",
                "ranks = 2 | ranks = 0 | line 6 | from 1",
                "ranks = 2 | build = \"make\" | line 6 | above the first",
                "time = \"5s\" | time = 5 | line 2 | \"10s\"",
                "time = \"5s\" | time = \u201c5s\u201d | line 2 | curly",
                "time = \"5s\" | files = [\".\"] | line 2 | expected results",
                "'^Time:' | '(' | line 4 | Unclosed group",
                "1e-3 | nan | line 3 | 0 or more",
                "two.txt | three.txt | line 12 | three.txt",
                "run = \"./pi\" | # | a.toml | no command",
                "./pi | mpirun -np 2 ./pi | line 1 | ranks = "
            })
    void aMistakeIsNamedWithItsLine(String right, String wrong, String where, String words) {
        assertThat(failureOf(() -> read(CLEAN.replace(right, wrong).getBytes(UTF_8)))
                        .render())
                .contains(where, words);
    }

    @Test
    void linesInAnyOrderAreMatchedWithinTheTolerance() {
        Expectation sums =
                new Expectation("1.000000 on 0\n1.000000 on 1", new BigDecimal("0.001"), BigDecimal.ZERO, null, true);
        assertThat(sums.faultIn("1.000001 on 0\n0.999999 on 1")).isEmpty();
        assertThat(sums.faultIn("1.000001 on 1\n0.999999 on 1")).isPresent();
    }

    @Test
    void onlySubmissionsThatWouldShareANameGetLongerOnes() throws IOException {
        List<String> words = Stream.of("ada.c", "ada", "bob.c", "cy/pi.c", "di/pi.c")
                .map(name -> directory + "/" + name)
                .toList();
        for (String word : words) Fixtures.put(directory, word, "");
        assertThat(HandIn.of(words, List.of()))
                .extracting(HandIn::name)
                .containsExactly("ada.c", "ada", "bob", "cy", "di");
    }

    @Test
    void aSpreadsheetTakesNoNameOrOutputForAFormula() {
        Csv csv = new Csv();
        csv.row(List.of("=cmd()", "a,\"b\"", " -1+2", "x;@SUM(A1)", "\u001b[2J", -1.5));
        assertThat(csv.text()).isEqualTo("'=cmd(),\"a,\"\"b\"\"\",' -1+2,x;'@SUM(A1),\\x1b[2J,-1.5\n");
    }
}
