package potluck.platform.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import potluck.platform.host.Nic;

class NetworkChoiceTest {
    @ParameterizedTest
    @CsvSource({
        "192.0.2.7, true", "192.0.2.8, false", "192.0.2.0/24, true", "192.0.2.128/25, false", "192.0.2.*, true",
        "192.*.*.*, true", "192.1.*, false", "eth1, true", "eth0, false", "*, true"
    })
    void matches(String text, boolean matches) {
        assertThat(NetworkChoice.parse(text).matches(new Nic("eth1", "192.0.2.7", 24, 1500, 0)))
                .isEqualTo(matches);
    }

    @ParameterizedTest
    @CsvSource({"lo, 127.0.0.1", "127.0.0.5, 127.0.0.5", "127.*, 127.0.0.1", "127.0.0.0/1,", "eth0,"})
    void loopback(String text, String address) {
        assertThat(NetworkChoice.parse(text).loopback()).isEqualTo(Optional.ofNullable(address));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "192.0.2", "192.0.2.256", "192.0.2.0/33", "300.*", "fe80::1", "eth 0"})
    void refuses(String text) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> NetworkChoice.parse(text))
                .withMessageContaining("is not an IPv4 address");
    }
}
