package potluck.submit;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import potluck.platform.host.Commands;
import potluck.platform.state.Home;

/** Follows the manual's recipe for removal, in a made-up home whose pool has been left. */
class RemovalRecipeTest {
    @ParameterizedTest
    @CsvSource({".local/lib/potluck, 1", "potluck-0.2.0-linux-x86_64, 2"})
    void nothingIsLeft(String tree, int blockForIt, @TempDir Path user) throws IOException {
        Path installation = Files.createDirectories(user.resolve(tree));
        Commands.run("cp", "-R", "src/main/dist/.", installation.toString());
        Path links = Files.createDirectories(user.resolve(".local/bin"));
        try (Stream<Path> commands = Files.list(installation.resolve("bin"))) {
            for (Path command : commands.toList())
                Files.createSymbolicLink(links.resolve(command.getFileName()), command);
        }
        Home home = new Home(Map.of("HOME", user.toString()));
        for (Path directory : List.of(home.settingsFile().getParent(), home.stateDir(), home.cacheDir()))
            Files.createFile(Files.createDirectories(directory).resolve("left"));
        String section = Files.readString(Path.of("../docs/install.md")).replaceFirst("(?s).*## Remove", "");
        List<String> blocks = Pattern.compile("(?s)```\n(.*?)```")
                .matcher(section)
                .results()
                .map(block -> block.group(1))
                .toList();

        // The made-up id keeps the recipe away from the real user's directory in /tmp.
        Commands.Result result = Commands.run(
                List.of(
                        "bash",
                        "-ec",
                        "potluck() { :; }; id() { echo none; }\n" + blocks.get(0) + blocks.get(blockForIt)),
                Map.of("HOME", user.toString()),
                user);

        assertThat(result.succeeded()).as(result.output()).isTrue();
        try (Stream<Path> left = Files.walk(user)) {
            assertThat(left.map(path -> user.relativize(path).toString()))
                    .noneMatch(path -> path.matches(".*(potluck|mpi_submit).*"));
        }
    }
}
