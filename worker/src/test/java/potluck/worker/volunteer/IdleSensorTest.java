package potluck.worker.volunteer;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import potluck.platform.Fixtures;

class IdleSensorTest {
    private static final Instant NOW = Instant.parse("2030-01-01T12:00:00Z");

    @TempDir
    Path root;

    private IdleSensor sensor;

    @BeforeEach
    void start() {
        sensor = new IdleSensor(root, new Desktop(root, Map.of()));
    }

    private String at(int seconds) {
        return sensor.whyInUse(seconds * 1000L, NOW.plusSeconds(seconds)).orElse("idle");
    }

    private void interrupts(int keyboard, int timer) throws IOException {
        Fixtures.put(
                root,
                "proc/interrupts",
                "  CPU0 CPU1\n 0: %d 0 IO-APIC 2-edge timer\n 1: 5 %d IO-APIC 1-edge i8042\n"
                        .formatted(timer, keyboard));
    }

    @Test
    void aKeyPressCountsForFiveMinutes() throws IOException {
        interrupts(10, 100);
        assertThat(at(0)).isEqualTo("idle");
        interrupts(10, 900);
        assertThat(at(1)).isEqualTo("idle");
        interrupts(11, 900);
        assertThat(at(2)).contains("somebody has used it");
        assertThat(at(301)).contains("somebody has used it");
        assertThat(at(302)).isEqualTo("idle");
    }

    @Test
    void typingOnATerminalCounts() throws IOException {
        Files.setAttribute(Fixtures.put(root, "dev/pts/3", ""), "lastAccessTime", FileTime.from(NOW));

        assertThat(at(60)).contains("somebody has used it");
        assertThat(at(400)).isEqualTo("idle");
    }

    @Test
    void theMachinesBatteryCountsButNotAMouses() throws IOException {
        Fixtures.put(root, "sys/class/power_supply/mouse/status", "Discharging\n");
        Fixtures.put(root, "sys/class/power_supply/mouse/scope", "Device\n");
        assertThat(at(0)).isEqualTo("idle");
        Fixtures.put(root, "sys/class/power_supply/BAT0/status", "Discharging\n");
        assertThat(at(1)).isEqualTo("it is on battery");
    }

    @Test
    void theVolunteersLoadCountsButNotThatOfJobs() throws IOException {
        Fixtures.put(root, "proc/stat", "cpu  100 0 0 0\n");
        assertThat(at(0)).isEqualTo("idle");
        Fixtures.put(root, "proc/stat", "cpu  110 4000 0 0\n");
        assertThat(at(10)).isEqualTo("idle");
        Fixtures.put(root, "proc/stat", "cpu  1110 4000 0 0\n");
        assertThat(at(20)).isEqualTo("other programs keep it busy");
    }
}
