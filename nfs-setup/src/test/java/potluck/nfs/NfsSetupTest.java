package potluck.nfs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import potluck.core.FailureException;

class NfsSetupTest {
    @TempDir
    Path root;

    private final List<String> commands = new ArrayList<>();
    private final List<String> said = new ArrayList<>();
    private String uid = "0";
    private String failing = "";
    private TargetSystem machine;
    private NfsSetup setup;

    @BeforeEach
    void install() throws IOException {
        for (String program :
                List.of("id", "chown", "rm", "rmdir", "systemctl", "service", "exportfs", "mount.nfs", "automount")) {
            Files.setAttribute(put("usr/sbin/" + program, ""), "unix:mode", 0755);
        }
        put("etc/auto.master", "+dir:/etc/auto.master.d\n");
        machine = new TargetSystem(root, (program, arguments) -> {
            String line = (program.getFileName() + " " + String.join(" ", arguments)).replace(root.toString(), "");
            if (line.equals(failing)) return new TargetSystem.Result(1, "it broke");
            if (program.endsWith("id")) return new TargetSystem.Result(0, uid + "\n");
            commands.add(line);
            return new TargetSystem.Result(0, "");
        });
        setup = new NfsSetup("192.168.7.42/24", "ada", machine);
    }

    private Path put(String path, String text) throws IOException {
        Files.createDirectories(root.resolve(path).getParent());
        return Files.writeString(root.resolve(path), text);
    }

    private List<String> etc() throws IOException {
        try (Stream<Path> all = Files.walk(root.resolve("etc"))) {
            return all.filter(Files::isRegularFile)
                    .map(path -> root.relativize(path).toString())
                    .sorted()
                    .toList();
        }
    }

    private List<String> settingsIn(String path) throws IOException {
        return Files.readAllLines(root.resolve(path)).stream()
                .filter(line -> !line.startsWith("#"))
                .toList();
    }

    private String refusal() throws IOException {
        String text = assertThrows(FailureException.class, () -> setup.setup(said::add))
                .failure()
                .render();
        assertThat(etc()).containsExactly("etc/auto.master");
        assertThat(commands).isEmpty();
        return text;
    }

    @Test
    void exportsReadOnlyToThatNetworkAndMountsAnyPeer() throws IOException {
        setup.setup(said::add);

        assertThat(settingsIn("etc/exports.d/potluck.exports"))
                .singleElement()
                .asString()
                .matches("/srv/potluck 192\\.168\\.7\\.0/24\\(ro,all_squash,no_subtree_check,fsid=[0-9a-f-]{36}\\)");
        assertThat(settingsIn("etc/auto.master.d/potluck.autofs"))
                .containsExactly("/mnt/potluck /etc/auto.potluck --timeout=60 --negative-timeout=1");
        assertThat(settingsIn("etc/auto.potluck"))
                .containsExactly(
                        "* -fstype=nfs4,ro,nosuid,nodev,soft,timeo=20,retrans=2,retry=0,lookupcache=positive &:/srv/potluck");
        assertThat(commands)
                .containsExactly(
                        "chown ada /srv/potluck",
                        "service nfs-kernel-server start",
                        "exportfs -ra",
                        "service autofs start");
        assertThat(said).isEqualTo(setup.describeSetup());
        assertThat(setup.warning()).contains("Every machine on 192.168.7.0/24");
    }

    @Test
    void describingChangesNothing() throws IOException {
        assertThat(setup.describeSetup()).anyMatch(line -> line.contains("all_squash"));
        assertThat(setup.describeRemoval()).contains("delete /etc/auto.potluck");
        assertThat(commands).isEmpty();
        assertThat(etc()).containsExactly("etc/auto.master");
    }

    @Test
    void systemdEnablesBothDaemons() throws IOException {
        Files.createDirectories(root.resolve("run/systemd/system"));
        setup.setup(said::add);
        assertThat(commands)
                .endsWith("systemctl enable --now nfs-server", "exportfs -ra", "systemctl enable --now autofs");
    }

    @Test
    void runningDaemonsAreOnlyReloaded() throws IOException {
        put("proc/71/comm", "rpc.mountd\n");
        put("proc/72/comm", "automount\n");
        setup.setup(said::add);
        assertThat(commands).containsExactly("chown ada /srv/potluck", "exportfs -ra", "service autofs reload");
    }

    @Test
    void repeatingReplacesTheNetwork() throws IOException {
        setup.setup(said::add);
        new NfsSetup("10.1.0.0/16", "ada", machine).setup(said::add);

        assertThat(etc()).hasSize(4);
        assertThat(settingsIn("etc/exports.d/potluck.exports"))
                .singleElement()
                .asString()
                .contains(" 10.1.0.0/16(");
    }

    @Test
    void removalUndoesOnlyWhatIsOursAndCanBeRepeated() throws IOException {
        put("etc/exports.d/other.exports", "/home *(rw)");
        setup.setup(said::add);
        put("srv/potluck/potluck-0123456789abcdef-nfs/x", "");
        put("srv/potluck/mpich/bin/mpicc", "");
        commands.clear();

        NfsSetup.clientOnly(machine).remove(said::add);
        assertThat(commands)
                .containsExactly(
                        "exportfs -ra",
                        "chown 0 /srv/potluck",
                        "rm -rf /srv/potluck/potluck-0123456789abcdef-nfs",
                        "rmdir /srv/potluck");
        setup.remove(said::add);
        assertThat(etc()).containsExactly("etc/auto.master", "etc/exports.d/other.exports");
    }

    @Test
    void clientNeedsNoServer() throws IOException {
        Files.delete(root.resolve("usr/sbin/exportfs"));
        NfsSetup.clientOnly(machine).setup(said::add);

        assertThat(etc()).containsExactly("etc/auto.master", "etc/auto.master.d/potluck.autofs", "etc/auto.potluck");
        assertThat(commands).containsExactly("service autofs start");
    }

    @Test
    void needsRoot() throws IOException {
        uid = "1000";
        assertThat(refusal()).contains("needs root", "sudo");
        assertThatThrownBy(() -> setup.remove(said::add)).hasMessageContaining("needs root");
    }

    @Test
    void missingPackagesAreNamed() throws IOException {
        Files.delete(root.resolve("usr/sbin/exportfs"));
        Files.delete(root.resolve("usr/sbin/automount"));
        assertThat(refusal()).contains("apt install nfs-kernel-server autofs");
    }

    @Test
    void unknownUserIsRefused() throws IOException {
        failing = "id -u ada";
        assertThat(refusal()).contains("no such user");
        assertThatThrownBy(() -> new NfsSetup("10.0.0.0/8", "-R", machine)).isInstanceOf(FailureException.class);
    }

    @Test
    void masterMapThatWouldIgnoreOursIsRefused() throws IOException {
        put("etc/auto.master", "#+dir:/etc/auto.master.d\n");
        assertThat(refusal()).contains("add the line");
    }

    @Test
    void failedCommandIsQuoted() {
        failing = "exportfs -ra";
        assertThatThrownBy(() -> setup.setup(said::add)).hasMessage("`exportfs -ra` failed: it broke");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "*",
                "",
                "10.0.0.1",
                "0.0.0.0/0",
                "10.0.0.0/33",
                "300.0.0.0/24",
                "10.0.0.0/8(rw)",
                "10.0.0.0/8\n/ *"
            })
    void onlyANetworkIsAccepted(String network) {
        assertThatThrownBy(() -> new NfsSetup(network, "ada", machine)).hasMessageContaining("cannot export to");
    }

    @Test
    @Timeout(4)
    void realRunnerKeepsArgumentsWholeAndDoesNotWaitForDaemons() throws IOException {
        TargetSystem.Result result =
                TargetSystem.execute(Path.of("/bin/sh"), List.of("-c", "sleep 5 & echo \"$0\" >&2; exit 3", "a b"));
        assertThat(result).isEqualTo(new TargetSystem.Result(3, "a b\n"));
    }
}
