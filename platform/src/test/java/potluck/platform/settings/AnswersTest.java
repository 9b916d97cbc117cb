package potluck.platform.settings;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import potluck.core.FailureException;
import potluck.core.workspace.Permission;

class AnswersTest {
    private static final List<Permission> MEANT = List.of(
            new Permission(Permission.Kind.READ, "/home/ada/my data"),
            new Permission(Permission.Kind.DENIED, "/srv/ü"));

    @TempDir
    Path temp;

    private Answers answers(byte[] text) throws IOException {
        return new Answers(Files.write(temp.resolve("allowed.txt"), text), "/home/ada");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "read /home/ada/my data\ndeny /srv/ü\n",
                "\uFEFFread ~/my data/\r\n\r\n# mine\r\ndeny /srv/ü",
                "  Read\t\"~/my data\"  \n\tDENY   '/srv/./ü'\n"
            })
    void aFileMeansTheSameHoweverItIsTyped(String text) throws IOException {
        assertThat(answers(text.getBytes(UTF_8)).read()).isEqualTo(MEANT);
    }

    @ParameterizedTest
    @CsvSource({
        "dney /srv, should be read",
        "read data, begins with /",
        "read ~, whole home",
        "write /tmp, its own /tmp",
        "deny /srv # mine, line of its own"
    })
    void aLineThatCannotBeFollowedIsNamed(String line, String cause) throws IOException {
        Answers answers = answers(("# first\n" + line).getBytes(UTF_8));
        assertThatExceptionOfType(FailureException.class)
                .isThrownBy(answers::read)
                .satisfies(error -> assertThat(error.failure().render()).contains("line 2", cause));
    }

    @Test
    void anotherEncodingIsNamed() throws IOException {
        Answers answers = answers("deny /srv".getBytes(java.nio.charset.StandardCharsets.UTF_16));
        assertThatExceptionOfType(FailureException.class)
                .isThrownBy(answers::read)
                .satisfies(error -> assertThat(error.failure().cause()).contains("UTF-8"));
    }

    @Test
    void anAnswerReplacesTheOneBeforeAndLeavesThePersonsLines() throws IOException {
        Answers answers = answers("# for the thesis\nread ~/data\ndeny /srv\n".getBytes(UTF_8));
        answers.put(new Permission(Permission.Kind.WRITE, "/home/ada/data"));
        answers.put(new Permission(Permission.Kind.READ, "/home/ada/run #2 "));

        assertThat(answers.forget("/srv")).isTrue();
        assertThat(answers.forget("/srv")).isFalse();
        assertThat(answers.file()).content().startsWith("# for the thesis\n");
        assertThat(answers.read())
                .containsExactly(
                        new Permission(Permission.Kind.WRITE, "/home/ada/data"),
                        new Permission(Permission.Kind.READ, "/home/ada/run #2 "));
    }
}
