package potluck.submit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import potluck.core.Failure;
import potluck.core.Text;
import potluck.platform.Digests;
import potluck.platform.host.Commands;
import potluck.platform.host.ServiceProcess;
import potluck.platform.host.SystemFiles;
import potluck.platform.state.Home;
import potluck.platform.state.StateFile;

/** The systemd user unit that brings a volunteer's agent back after a reboot. */
public final class UserService {
    private static final String PACKAGED_COMMAND = "ExecStart=/usr/lib/potluck/" + ServiceProcess.SCRIPT + " ";
    // What decides which home and which Java the agent uses, and which interpreters its jobs find.
    private static final Pattern KEPT =
            Pattern.compile("PATH|JAVA_HOME|XDG_(CONFIG|STATE|CACHE)_HOME|POTLUCK_(RUNTIME_DIR|JAVA_OPTIONS)");

    private final Home home;

    public UserService(Home home) {
        this.home = home;
    }

    /** A second pool has a unit of its own, and so has each machine that mounts one home. */
    public String name() {
        if (home.ownDirectory().isEmpty() && !home.isShared()) return "potluck.service";
        return "potluck-" + Digests.shortHex(home.stateDir().toString()).substring(0, 8) + ".service";
    }

    public Path file() {
        return home.userConfigDir().resolve("systemd/user").resolve(name());
    }

    /** The packaged unit, for this installation and this user's settings. */
    static String unit(String packaged, Path installation, Map<String, String> variables) {
        String environment = new TreeMap<>(variables)
                .entrySet().stream()
                        .map(each -> "Environment=" + quoted(each.getKey() + "=" + each.getValue()) + "\n")
                        .collect(Collectors.joining());
        // Through the shell, since systemd refuses some characters in the name of a program.
        String command =
                quoted(installation.resolve(ServiceProcess.SCRIPT).toString()).replace("$", "$$");
        return packaged.replace(PACKAGED_COMMAND, environment + "ExecStart=/bin/sh " + command + " ");
    }

    private static String quoted(String text) {
        return '"'
                + text.replace("\\", "\\\\")
                        .replace("\"", "\\\"")
                        .replace("\n", "\\n")
                        .replace("\r", "\\r")
                        .replace("%", "%%")
                + '"';
    }

    /** Has the user's services run from boot, and not only from login to logout. False if that is not allowed. */
    public boolean linger() {
        return run("loginctl", "--no-ask-password", "enable-linger", Integer.toString(Home.uid()))
                .succeeded();
    }

    public void enable() throws IOException {
        Commands.Result manager = run("systemctl", "--user", "show", "--property=Version");
        if (!manager.succeeded()) {
            throw Failure.cannot(
                            "cannot enable the service",
                            "no systemd runs for this user: " + manager.output(),
                            "log in as this user, not by su or sudo; or without systemd, add this line with `crontab -e`:\n@reboot "
                                    + home.ownDirectory()
                                            .map(own -> "POTLUCK_HOME=" + Text.shellWord(own.toString()) + " ")
                                            .orElse("")
                                    + Text.shellWord(Home.installation()
                                            .resolve("bin/potluck")
                                            .toString()) + " start")
                    .exception();
        }
        Map<String, String> variables = new HashMap<>(System.getenv());
        variables.keySet().removeIf(KEPT.asMatchPredicate().negate());
        home.ownDirectory().ifPresent(own -> variables.put("POTLUCK_HOME", own.toString()));
        String packaged = Files.readString(Home.installation().resolve("systemd/potluck.service"));
        if (home.isShared())
            packaged = packaged.replace(
                    "[Unit]\n", "[Unit]\nConditionHost=" + SystemFiles.read("/proc/sys/kernel/hostname") + "\n");
        StateFile.replace(file(), unit(packaged, Home.installation(), variables).getBytes(UTF_8), true);
        // By its path, since systemd may not know of an XDG_CONFIG_HOME that only the shell sets.
        systemctl("enable", file().toString());
    }

    public boolean isActive() {
        return run("systemctl", "--user", "is-active", name()).succeeded();
    }

    public void start() {
        run("systemctl", "--user", "reset-failed", name());
        systemctl("restart", name());
    }

    /** False if it was not enabled. A running agent goes on, and needs its unit until it stops. */
    public boolean disable() throws IOException {
        boolean enabled = run("systemctl", "--user", "is-enabled", name()).succeeded();
        if (enabled) systemctl("disable", name());
        if (isActive()) return enabled;
        return remove() || enabled;
    }

    /** Takes the unit away, even where no systemd answers. False if it was not enabled. */
    public boolean remove() throws IOException {
        boolean enabled = Files.deleteIfExists(
                file().resolveSibling("default.target.wants").resolve(name()));
        if (!Files.deleteIfExists(file()) && !enabled) return false;
        run("systemctl", "--user", "stop", name());
        run("systemctl", "--user", "daemon-reload");
        return enabled;
    }

    private static void systemctl(String verb, String unit) {
        Commands.Result result = run("systemctl", "--user", verb, unit);
        if (result.succeeded()) return;
        throw Failure.cannot(
                        "systemd cannot " + verb + " " + unit,
                        result.output(),
                        "see `systemctl --user status " + unit + "`")
                .exception();
    }

    private static Commands.Result run(String... words) {
        Map<String, String> variables = new HashMap<>(System.getenv());
        variables.putIfAbsent("XDG_RUNTIME_DIR", "/run/user/" + Home.uid());
        return Commands.run(List.of(words), variables);
    }
}
