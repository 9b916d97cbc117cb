package potluck.platform.settings;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static potluck.platform.Fixtures.failureOf;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import potluck.core.Failure;
import potluck.platform.Fixtures;

class SettingsFileTest {
    private static final String PLAIN =
            "# ours\nslots = 3\nname = \"ash\"\ntag = [\"a\", \"b\"]\nmemory = \"2G\"\nsandbox = false\n";

    @TempDir
    Path temp;

    private Path file(String text) throws IOException {
        return Fixtures.put(temp, "settings.toml", text);
    }

    static Stream<byte[]> asEditorsSaveIt() {
        return Stream.concat(
                Stream.of(
                                PLAIN,
                                "\ufeff" + PLAIN,
                                PLAIN.replace("\n", "\r\n"),
                                PLAIN.replace("\n", "\r"),
                                PLAIN.replace("\n", " \t\n\n  "),
                                PLAIN.replace(' ', '\u00a0'),
                                PLAIN.replace("\"ash\"", "\" ash \""),
                                "version = \"1\"\n" + PLAIN.replace("3", "\"3\""),
                                PLAIN.strip())
                        .map(text -> text.getBytes(UTF_8)),
                Stream.of(("\ufeff" + PLAIN).getBytes(StandardCharsets.UTF_16LE)));
    }

    @ParameterizedTest
    @MethodSource("asEditorsSaveIt")
    void anEditorsHabitsChangeNothing(byte[] bytes) throws IOException {
        Settings settings = SettingsFile.read(Files.write(temp.resolve("settings.toml"), bytes))
                .settings();

        assertThat(settings.slots()).contains(3);
        assertThat(settings.name()).contains("ash");
        assertThat(settings.tags()).containsExactly("a", "b");
        assertThat(settings.memory(0)).isEqualTo(2L << 30);
        assertThat(settings.sandbox()).isFalse();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            slost = 2           | no setting 'slost'   | did you mean 'slots'?
            mpi_network = "a"   | no setting           | did you mean 'mpi-network'?
            Name = "a"          | no setting 'Name'    | did you mean 'name'?
            when = "idel"       | 'idel' is not        | did you mean "idle"?
            sandbox = "flase"   | not true or false    | did you mean false?
            slots = -1          | from 0 to 4096       | slots = 4
            slots = 2.5         | wrong kind           | slots = 4
            name = ["a"]        | one value            | name = "ash"
            name = ash          | Unexpected           | name = "ash"
            name = "ash         | Unexpected           | name = "ash"
            port = 2            | previously defined   | port = 7800
            version = 2         | not 2                | upgrade potluck
            version = "one"     | wrong kind           | version = 1
            """)
    void aMistakeGetsItsLineAndTheNearestSpelling(String line, String cause, String remedy) throws IOException {
        Path file = file("\ufeff# ours\r\nport = 7801\r\n\r\n" + line + "\r\ncache = \"1G\"\r\n");
        Failure failure = failureOf(() -> SettingsFile.read(file));

        assertThat(failure.problem()).endsWith("settings.toml, line 4");
        assertThat(failure.cause()).contains(cause);
        assertThat(failure.remedy()).contains(remedy);
    }

    @Test
    void savingKeepsCommentsAndOrder() throws IOException {
        Path file = file("""
                # Room 12
                slots = 2  # don't take "all" of them
                share = "/mnt/a #1"# the lab's
                tag = [
                  "a", # by the window
                  "b",
                ]
                port = 7801
                # the end
                """);
        SettingsFile settings = SettingsFile.read(file);
        settings.apply(Map.of(
                "slots",
                List.of("4"),
                "share",
                List.of("/mnt/it's \"b\""),
                "tag",
                List.of("c"),
                "port",
                List.of(""),
                "name",
                List.of("ash")));
        settings.save();

        assertThat(file).hasContent("""
                # Room 12
                slots = 4  # don't take "all" of them
                share = "/mnt/it's \\"b\\""# the lab's
                # by the window
                tag = ["c"]
                # the end
                name = "ash"
                """);
        assertThat(SettingsFile.read(file).settings().share()).contains(Path.of("/mnt/it's \"b\""));
    }

    @Test
    void anUnchangedFileIsNotRewritten() throws IOException {
        Path file = file("\ufeffslots=2\r\n");
        SettingsFile settings = SettingsFile.read(file);
        settings.apply(Map.of("slots", List.of("2")));
        settings.save();

        assertThat(Files.readString(file)).isEqualTo("\ufeffslots=2\r\n");
    }

    @Test
    void aBadOptionIsWrongUsage() {
        Failure failure =
                failureOf(() -> SettingsFile.read(temp.resolve("none")).apply(Map.of("ports", List.of("50000-50001"))));

        assertThat(failure.status()).isEqualTo(2);
        assertThat(failure.cause()).contains("too narrow");
    }
}
