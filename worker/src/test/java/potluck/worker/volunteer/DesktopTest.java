package potluck.worker.volunteer;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import potluck.platform.Fixtures;
import potluck.platform.state.Home;

/** Scripts stand in for the desktop's programs. */
class DesktopTest {
    private static final String OURS = "User=" + Home.uid();

    @TempDir
    Path root;

    private void program(String name, String script) throws IOException {
        assertThat(Fixtures.put(root, "bin/" + name, "#!/bin/sh\n" + script)
                        .toFile()
                        .setExecutable(true))
                .isTrue();
    }

    private void busHas(String name, long idleMillis) throws IOException {
        program("gdbus", "[ $4 = " + name + " ] && echo '(uint32 " + idleMillis + ",)'");
    }

    private Optional<Long> idleMillis(String session) throws IOException {
        Fixtures.put(root, "run/systemd/seats/seat0", "ACTIVE=2\n");
        program("loginctl", "printf '%s\\n' Class=user IdleHint=no " + session);
        return new Desktop(root, Map.of("PATH", root + "/bin", "DISPLAY", ":0", "DBUS_SESSION_BUS_ADDRESS", "none"))
                .idleMillis();
    }

    @Test
    void kdeOnWaylandIsInUseUntilItsScreenIsLocked() throws IOException {
        assertThat(idleMillis(OURS + " Type=wayland LockedHint=no")).contains(0L);
        assertThat(idleMillis(OURS + " Type=wayland LockedHint=yes")).isEmpty();
    }

    @Test
    void kdeOnX11TellsItsIdleTime() throws IOException {
        busHas("org.kde.screensaver", 400_000);

        assertThat(idleMillis(OURS + " Type=x11")).contains(400_000L);
    }

    @Test
    void xprintidleIsNotBelievedUnderWayland() throws IOException {
        program("xprintidle", "echo 900000");

        assertThat(idleMillis(OURS + " Type=x11")).contains(900_000L);
        assertThat(idleMillis(OURS + " Type=wayland")).contains(0L);
    }

    @Test
    void ourOwnDesktopDoesNotSpeakForAnotherUserAtTheScreen() throws IOException {
        busHas("org.gnome.Mutter.IdleMonitor", 700_000);

        assertThat(idleMillis(OURS + " Type=wayland")).contains(700_000L);
        assertThat(idleMillis(OURS + "1 Type=wayland")).contains(0L);
    }
}
