package potluck.worker.volunteer;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import potluck.platform.host.Commands;
import potluck.platform.host.SystemFiles;
import potluck.platform.state.Home;

/** Asks when the desktop last had input. GNOME, KDE and X11 answer their own user; logind answers anyone. */
final class Desktop {
    private static final Pattern LAST_NUMBER = Pattern.compile("(\\d{1,15})\\D*$");

    private final Path root;
    private final Map<String, String> environment;

    /** {@code root} holds {@code run}. */
    Desktop(Path root, Map<String, String> environment) {
        this.root = root;
        this.environment = environment;
    }

    /** Empty if nobody is at the desktop, and it does not say since when. */
    Optional<Long> idleMillis() {
        String session = sessionOnScreen();
        String user = SystemFiles.field(session, "User=");
        boolean ours = user.isEmpty() || user.equals(Integer.toString(Home.uid()));
        Optional<Long> told =
                ours ? askGnome().or(() -> isWayland(session) ? Optional.empty() : askX11()) : Optional.empty();
        return told.or(() -> isInUse(session) ? Optional.of(0L) : Optional.empty());
    }

    /** What logind knows of it, or "". */
    private String sessionOnScreen() {
        String id = SystemFiles.field(SystemFiles.read(root.resolve("run/systemd/seats/seat0")), "ACTIVE=");
        return id.matches("\\w+") ? run(List.of("loginctl", "show-session", id)).orElse("") : "";
    }

    /** There, an X server sees only the input that goes to X programs. */
    private boolean isWayland(String session) {
        return environment.containsKey("WAYLAND_DISPLAY")
                || SystemFiles.field(session, "Type=").equals("wayland");
    }

    /** KDE never says that it is idle, but it does say that its screen is locked. */
    private static boolean isInUse(String session) {
        return SystemFiles.field(session, "Class=").equals("user")
                && SystemFiles.field(session, "IdleHint=").equals("no")
                && !SystemFiles.field(session, "LockedHint=").equals("yes");
    }

    private Optional<Long> askGnome() {
        String monitor = "org.gnome.Mutter.IdleMonitor";
        return askBus(monitor, "/org/gnome/Mutter/IdleMonitor/Core", monitor + ".GetIdletime");
    }

    private Optional<Long> askX11() {
        // By KDE's own name, since other desktops answer this method in seconds.
        return askBus("org.kde.screensaver", "/ScreenSaver", "org.freedesktop.ScreenSaver.GetSessionIdleTime")
                .or(() -> ask("DISPLAY", "xprintidle"));
    }

    private Optional<Long> askBus(String name, String object, String method) {
        return ask(
                "DBUS_SESSION_BUS_ADDRESS",
                "gdbus",
                "call",
                "--session",
                "--dest",
                name,
                "--object-path",
                object,
                "--method",
                method);
    }

    private Optional<Long> ask(String neededVariable, String... command) {
        if (!environment.containsKey(neededVariable)) return Optional.empty();
        return run(List.of(command))
                .map(LAST_NUMBER::matcher)
                .filter(Matcher::find)
                .map(number -> Long.parseLong(number.group(1)));
    }

    private Optional<String> run(List<String> command) {
        return Commands.find(command.get(0), environment.getOrDefault("PATH", Commands.SYSTEM_PATH))
                .map(program -> Stream.concat(
                                Stream.of(program.toString()), command.stream().skip(1))
                        .toList())
                .map(words -> Commands.run(words, environment))
                .filter(Commands.Result::succeeded)
                .map(Commands.Result::output);
    }
}
