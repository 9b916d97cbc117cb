package potluck.submit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;

class HelpTest {
    static Stream<String> commands() {
        return withSubcommands(Potluck.parser())
                .map(command -> command.getCommandSpec().qualifiedName());
    }

    private static Stream<CommandLine> withSubcommands(CommandLine command) {
        return Stream.concat(
                Stream.of(command), command.getSubcommands().values().stream().flatMap(HelpTest::withSubcommands));
    }

    @ParameterizedTest
    @MethodSource("commands")
    void everyCommandsHelpHasAnExampleOfIt(String name) {
        CommandLine command = Potluck.parser();
        for (String word : Stream.of(name.split(" ")).skip(1).toList())
            command = command.getSubcommands().get(word);

        assertThat(command.getUsageMessage(CommandLine.Help.Ansi.OFF)).containsPattern("(?s)\nExamples?:\n.*" + name);
    }

    @ParameterizedTest
    @MethodSource("commands")
    void noHelpShowsADoubledPercentSign(String name) {
        CommandLine command = Potluck.parser();
        for (String word : Stream.of(name.split(" ")).skip(1).toList())
            command = command.getSubcommands().get(word);
        assertThat(command.getUsageMessage(CommandLine.Help.Ansi.OFF)).doesNotContain("%%");
    }

    @ParameterizedTest
    @ValueSource(strings = {"run", "batch", "alloc"})
    void theExamplesAndTheUsualOptionsComeFirstAndEveryOptionIsListedOnce(String name) {
        CommandLine command = Potluck.parser().getSubcommands().get(name);
        String help = command.getUsageMessage(CommandLine.Help.Ansi.OFF);

        assertThat(help).containsSubsequence("\nExamples:\n", "\nUsual options:\n  -n,", "\nLong jobs:\n", "--retries");
        for (OptionSpec option : command.getCommandSpec().options()) {
            String row = " {2,6}(-\\S+, )*--(\\[no-])?" + option.longestName().substring(2) + "([= ].*)?";
            assertThat(help.lines().filter(line -> line.matches(row)))
                    .as(option.longestName())
                    .hasSize(option.hidden() ? 0 : 1);
        }
    }

    @Test
    void anOptionOfNoGroupIsListedUnderOther() {
        CommandLine run = Potluck.parser().getSubcommands().get("run");
        run.getCommandSpec().addOption(OptionSpec.builder("--novel").build());

        assertThat(run.getUsageMessage(CommandLine.Help.Ansi.OFF)).containsSubsequence("\nOther:\n", "--novel");
    }

    @ParameterizedTest
    @CsvSource({
        "kill 3fa8, cancel",
        "ps, jobs",
        "queue, jobs",
        "rnu -n 2 ./a, run",
        "sbatch job.sh, batch",
        "node, nodes",
        "service enabel, enable"
    })
    void aWordThatIsNoCommandLeadsToTheOneThatWasMeant(String typed, String meant) {
        ParameterException error = catchThrowableOfType(
                ParameterException.class, () -> Potluck.parser().parseArgs(typed.split(" ")));

        assertThat(Potluck.wrongUsage(error, "potluck").remedy()).startsWith("did you mean " + meant + "?");
    }

    @Test
    void theListOfCommandsHasMpiexec() {
        assertThat(Potluck.parser().getUsageMessage(CommandLine.Help.Ansi.OFF)).containsPattern("\\n  mpiexec +Run");
    }
}
