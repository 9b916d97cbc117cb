package potluck.platform.host;

import java.nio.file.Path;

/** What powers a machine. */
public final class Power {
    private Power() {}

    /** {@code root} holds {@code sys}. */
    public static boolean isOnBattery(Path root) {
        return SystemFiles.list(root.resolve("sys/class/power_supply")).stream()
                // A mouse has a battery too.
                .filter(supply -> !SystemFiles.read(supply.resolve("scope")).equals("Device"))
                .anyMatch(supply -> SystemFiles.read(supply.resolve("status")).equals("Discharging"));
    }
}
