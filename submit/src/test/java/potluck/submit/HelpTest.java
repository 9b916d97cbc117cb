package potluck.submit;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import picocli.CommandLine;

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

    @Test
    void theListOfCommandsHasMpiexec() {
        assertThat(Potluck.parser().getUsageMessage(CommandLine.Help.Ansi.OFF)).containsPattern("\\n  mpiexec +Run");
    }
}
