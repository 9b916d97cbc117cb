package potluck.dialect;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SlurmValuesTest {
    @TempDir
    Path temp;

    @ParameterizedTest
    @CsvSource({
        "16:00, 2027-03-01T16:00:00Z",
        "9:30, 2027-03-02T09:30:00Z",
        "1:05pm, 2027-03-01T13:05:00Z",
        "4pm, 2027-03-01T16:00:00Z",
        "teatime, 2027-03-01T16:00:00Z",
        "tomorrow, 2027-03-02T00:00:00Z",
        "now+90, 2027-03-01T12:01:30Z",
        "now+2hours, 2027-03-01T14:00:00Z",
        "02/28, 2028-02-28T00:00:00Z",
        "2027-04-05T06:07:08, 2027-04-05T06:07:08Z"
    })
    void aJobBeginsAtTheNextSuchTime(String text, Instant expected) {
        assertThat(new Calls(temp)
                        .directive("#SBATCH --begin=" + text)
                        .spec()
                        .start()
                        .notBefore())
                .isEqualTo(expected.toEpochMilli());
    }

    @Test
    void aCompressedListOfHostsExpandsToTheSameNames() {
        Random random = new Random(1);
        for (int trial = 0; trial < 2000; trial++) {
            List<String> names = Stream.generate(
                            () -> List.of("pc", "pc0", "a1-", "ash").get(random.nextInt(4))
                                    + (random.nextInt(9) == 0 ? "" : random.nextInt(12)))
                    .limit(1 + random.nextInt(12))
                    .sorted(HostLists.ORDER)
                    .toList();
            assertThat(HostLists.expand(HostLists.compress(names))).isEqualTo(names);
        }
        assertThat(HostLists.compress(List.of("pc08", "pc09", "pc10", "pc12", "ash")))
                .isEqualTo("pc[08-10,12],ash");
    }

    private static String table(Map<String, List<String>> options) {
        return options.entrySet().stream()
                .filter(row -> !row.getValue().isEmpty())
                .map(row -> "| `" + String.join("`, `", row.getValue()) + "` | " + row.getKey() + " |\n")
                .collect(Collectors.joining("", "| Option | In a pool |\n| --- | --- |\n", "\n"));
    }

    private static Map<String, List<String>> unlikeSbatch(OptionTable table) {
        Map<String, List<String>> options = table.byMeaning();
        options.forEach((meaning, names) ->
                names.removeAll(SlurmOptions.SBATCH.byMeaning().getOrDefault(meaning, List.of())));
        return options;
    }

    /** Run it with {@code -Dpotluck.rewrite=true} to bring the manual up to date. */
    @Test
    void theManualHasTheOptionsThatTheCodeHas() throws IOException {
        Path page = Path.of("../docs/slurm.md");
        Iterator<String> tables = Stream.of(
                        SlurmOptions.SBATCH.byMeaning(),
                        unlikeSbatch(SlurmOptions.SALLOC),
                        unlikeSbatch(SlurmOptions.SRUN))
                .map(SlurmValuesTest::table)
                .iterator();
        String expected = Pattern.compile("(?s)\\| Option \\| In a pool \\|\n.*?\n\n")
                .matcher(Files.readString(page))
                .replaceAll(old -> Matcher.quoteReplacement(tables.next()));
        if (Boolean.getBoolean("potluck.rewrite")) Files.writeString(page, expected);

        assertThat(tables).isExhausted();
        assertThat(page).hasContent(expected);
    }
}
