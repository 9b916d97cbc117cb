package potluck.submit;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import potluck.platform.host.Commands;

class ScriptsHelpTest {
    private static final List<String> TOOLS = List.of("bash", "cat", "dirname", "readlink", "sed");

    static List<Path> scripts() throws IOException {
        try (Stream<Path> files = Files.list(Path.of("../scripts").toRealPath())) {
            return files.filter(Files::isRegularFile).sorted().toList();
        }
    }

    /** With so few tools, a script that overlooked the option could build and install nothing. */
    @ParameterizedTest
    @MethodSource("scripts")
    void aScriptSaysHowItIsUsedAndDoesNothingElse(Path script, @TempDir Path tools) throws IOException {
        for (String tool : TOOLS)
            Files.createSymbolicLink(
                    tools.resolve(tool),
                    Path.of(Commands.run("bash", "-c", "command -v " + tool)
                            .output()
                            .strip()));

        Commands.Result result =
                Commands.run(List.of(script.toString(), "--help"), Map.of("PATH", tools.toString()), tools);
        // JUnit would warn of each link that it has to delete.
        for (String tool : TOOLS) Files.delete(tools.resolve(tool));

        assertThat(result.succeeded()).as(result.output()).isTrue();
        assertThat(result.output())
                .contains(script.getFileName().toString())
                .doesNotContain("#!", "not found", "set -e");
    }
}
