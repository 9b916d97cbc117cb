package potluck.submit;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;

/** The end-to-end {@code DoorsTest} runs the {@code sh} blocks of these pages. This looks after the rest. */
class DoorPagesTest {
    private static List<String> find(String pattern, String page) throws IOException {
        return Pattern.compile(pattern)
                .matcher(Files.readString(Path.of("../docs/" + page + ".md")))
                .results()
                .map(MatchResult::group)
                .toList();
    }

    @ParameterizedTest
    @ValueSource(strings = {"students", "teachers", "volunteers", "researchers"})
    void everyBlockIsRunUnlessItIsOutput(String page) throws IOException {
        assertThat(find("(?ms)^```.*?^```$", page))
                .isNotEmpty()
                .filteredOn(block -> !block.startsWith("```sh\n"))
                .allSatisfy(block -> assertThat(block).startsWith("```text\n").doesNotContain("potluck "));
    }

    @ParameterizedTest
    @ValueSource(strings = {"students", "teachers", "volunteers", "researchers"})
    void theCommandsAndOptionsInItsSentencesExist(String page) throws IOException {
        CommandLine potluck = Potluck.parser();
        assertThat(find("(?<=`potluck )[^`]+", page)).isNotEmpty().allSatisfy(mention -> {
            List<String> words = List.of(mention.split("\\s+"));
            assertThat(potluck.getSubcommands()).containsKey(words.get(0));
            CommandLine command = potluck.getSubcommands().get(words.get(0));
            if (words.size() > 1 && !command.getSubcommands().isEmpty())
                assertThat(command.getSubcommands()).containsKey(words.get(1));
            assertThat(words)
                    .filteredOn(word -> word.startsWith("-"))
                    .allMatch(command.getCommandSpec().optionsMap()::containsKey);
        });
    }
}
