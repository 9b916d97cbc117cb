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
import org.junit.jupiter.params.provider.CsvSource;

class InvocationTest {
    @Test
    void hasWhatALocalProgramWouldInherit() throws IOException {
        assertThat(Invocation.parse(CapturedInvocation.of("2", "/home/ada", "A=b=c\0EMPTY=\0junk\0")))
                .isEqualTo(new Invocation(
                        List.of("./a b", ""),
                        Path.of("/home/ada"),
                        Map.of("A", "b=c", "EMPTY", ""),
                        "0027",
                        "8192",
                        true));
    }

    @ParameterizedTest
    @CsvSource({"de_DE, de_DE", "'',"})
    void theUsersOwnLocaleIsPutBack(String own, String expected) throws IOException {
        byte[] captured = CapturedInvocation.of("0", "/", "LC_ALL=C.UTF-8\0POTLUCK_CALLER_LC_ALL=" + own + "\0");

        assertThat(Invocation.parse(captured).environment())
                .isEqualTo(expected == null ? Map.of() : Map.of("LC_ALL", expected));
    }

    @Test
    void describesThisProcess() throws IOException {
        Invocation invocation = Invocation.parse(Invocation.capture(0));

        assertThat(invocation.directory()).isEqualTo(Path.of("").toRealPath());
        assertThat(invocation.environment()).containsEntry("PATH", System.getenv("PATH"));
    }

    @ParameterizedTest
    @CsvSource({"5, /", "-1, /", "x, /", "1, relative"})
    void aGarbledOneIsRefused(String count, String directory) {
        assertThatThrownBy(() -> Invocation.parse(CapturedInvocation.of(count, directory, "")))
                .isInstanceOf(ProtocolException.class);
    }
}
