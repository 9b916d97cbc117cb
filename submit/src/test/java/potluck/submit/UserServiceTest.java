package potluck.submit;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import potluck.platform.Fixtures;
import potluck.platform.state.Home;

class UserServiceTest {
    @Test
    void pathsAndVariablesStayTextInTheUnit() {
        assertThat(UserService.unit(
                        "[Service]\nExecStart=/usr/lib/potluck/libexec/service start --foreground\n",
                        Path.of("/a b/100%/$x\"\\"),
                        Map.of("POTLUCK_HOME", "/h\nUser=root%h")))
                .isEqualTo("""
                        [Service]
                        Environment="POTLUCK_HOME=/h\\nUser=root%%h"
                        ExecStart=/bin/sh "/a b/100%%/$$x\\"\\\\/libexec/service" start --foreground
                        """);
    }

    @Test
    void eachHomeHasAUnitOfItsOwn() {
        assertThat(new UserService(new Home(Map.of("HOME", "/home/a"))).file())
                .hasToString("/home/a/.config/systemd/user/potluck.service");
        assertThat(new UserService(Fixtures.homeIn(Path.of("/one"))).name())
                .matches("potluck-[0-9a-f]{8}\\.service")
                .isNotEqualTo(new UserService(Fixtures.homeIn(Path.of("/two"))).name());
    }
}
