package potluck.worker.volunteer;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import potluck.mesh.TestNodeInfo;
import potluck.mesh.membership.NodeInfo;
import potluck.mesh.membership.Roster;
import potluck.platform.Fixtures;
import potluck.platform.settings.When;
import potluck.platform.time.Scheduler;

class AvailabilityTest {
    private static final Path JAVA = Path.of(System.getProperty("java.home"));
    private static final Path TRUE = Path.of("/bin/true");

    private final Scheduler scheduler = Scheduler.ofThisMachine();
    private final Roster roster = new Roster(TestNodeInfo.node("ash", 2));

    @TempDir
    Path temp;

    @AfterEach
    void stop() {
        scheduler.close();
    }

    private Availability with(StartCheck check) {
        return new Availability(scheduler, roster, When.ALWAYS, false, check);
    }

    @Test
    void anAgentOffersNoSlotsWhileItCannotStartProcesses() throws IOException {
        Path program = temp.resolve("true");
        Availability availability = with(new StartCheck(JAVA, program, TRUE, false));

        availability.checkStarting();
        availability.setPaused(false);
        assertThat(roster.self().state()).isEqualTo(NodeInfo.PAUSED);
        assertThat(availability.reason()).contains("cannot start processes", "potluck stop");

        Files.createSymbolicLink(program, TRUE);
        availability.checkStarting();
        assertThat(roster.self().state()).isEqualTo(NodeInfo.READY);
        assertThat(availability.reason()).isEmpty();
    }

    @Test
    void anAgentWhoseJavaWasRemovedOffersNoSlots() {
        Availability availability = with(new StartCheck(temp, TRUE, TRUE, false));

        availability.checkStarting();
        assertThat(roster.self().state()).isEqualTo(NodeInfo.PAUSED);
        assertThat(availability.reason()).contains("was removed from " + temp, "potluck stop");
    }

    @ParameterizedTest
    @CsvSource({"true, paused", "false, ready"})
    void anUpgradeEndsTheOfferOnlyWhereAppArmorNeedsTheInstalledProgram(boolean appArmor, String state)
            throws IOException {
        Path installed = Fixtures.put(temp, "native", "old");
        Availability availability = with(new StartCheck(JAVA, TRUE, installed, appArmor));
        Files.move(Fixtures.put(temp, "next", "new"), installed, StandardCopyOption.ATOMIC_MOVE);

        availability.checkStarting();
        assertThat(roster.self().state()).isEqualTo(state);
    }
}
