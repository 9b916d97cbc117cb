package potluck.node.process;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;

class JobHostsTest {
    @Test
    void theMachinesOwnNameNoLongerLeadsToLoopback() {
        assertThat(JobHosts.hosts(
                        Map.of("ash", "10.0.0.7"),
                        "# of ash\n127.0.0.1 localhost Ash\n127.0.1.1\tash\n\n10.0.0.9 printer # upstairs"))
                .isEqualTo("10.0.0.7 ash\n127.0.0.1 localhost\n10.0.0.9 printer\n");
    }
}
