package potluck.protocol.local;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.ProtocolException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class InvocationTest {
    @ParameterizedTest
    @ValueSource(strings = {"/", "/home/ada", "/a b/100%/é"})
    void hasWhatALocalProgramWouldInherit(String directory) throws IOException {
        List<String> arguments = List.of("./a b", "");
        assertThat(Invocation.parse(CapturedInvocation.of(arguments, directory, List.of("A=b=c", "EMPTY=", "junk"))))
                .isEqualTo(new Invocation(
                        Invocation.Verb.RUN,
                        arguments,
                        Path.of(directory),
                        Map.of("A", "b=c", "EMPTY", ""),
                        027,
                        8 << 20,
                        0,
                        new TerminalStyle(false, 80),
                        false));
    }

    @Test
    void theDirectoryKeepsBytesThatAreNoText() throws IOException {
        Invocation invocation = Invocation.parse(CapturedInvocation.of(List.of(), "/none/caf\udce9", List.of()));
        assertThat(invocation.directory().toUri()).hasToString("file:///none/caf%E9");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "relative", "/zero\0byte"})
    void aGarbledOneIsRefused(String directory) {
        assertThatThrownBy(() -> Invocation.parse(CapturedInvocation.of(List.of(), directory, List.of())))
                .isInstanceOf(ProtocolException.class);
    }
}
