package potluck.submit;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import potluck.platform.Fixtures;
import potluck.platform.host.Commands;
import potluck.platform.host.SystemFiles;

class AppArmorTest {
    private static final Path DIST = Path.of("src/main/dist");

    @TempDir
    Path temp;

    private Commands.Result allowNamespacesIn(String installation) throws IOException {
        for (String file : List.of("libexec/allow-namespaces", "apparmor/potluck-native"))
            Fixtures.put(temp.resolve(installation), file, Files.readString(DIST.resolve(file)));
        for (String tool : List.of("aa-enabled", "apparmor_parser")) {
            Path standIn = Fixtures.put(temp, "tools/" + tool, "#!/bin/sh\necho " + tool + " \"$@\"\n");
            assertThat(standIn.toFile().setExecutable(true)).isTrue();
        }
        return Commands.run(
                List.of(
                        "sh",
                        temp.resolve(installation + "/libexec/allow-namespaces").toString(),
                        Files.createDirectories(temp.resolve("profiles")).toString()),
                Map.of("PATH", temp.resolve("tools") + ":" + Commands.SYSTEM_PATH));
    }

    @Test
    void noProfileAttachesToAProgramThatIsNotOurs() {
        assertThat(SystemFiles.list(DIST.resolve("apparmor")).stream()
                        .flatMap(file -> SystemFiles.read(file).lines())
                        .filter(line -> line.startsWith("profile ")))
                .containsExactly("profile potluck-native /usr/lib/potluck/libexec/potluck-native flags=(unconfined) {");
    }

    @Test
    void eachInstallationGetsAProfileOfItsOwn() throws IOException {
        String loaded = allowNamespacesIn("one").output()
                + allowNamespacesIn("the other").output();

        List<Path> profiles = SystemFiles.list(temp.resolve("profiles"));
        assertThat(profiles).hasSize(2).allSatisfy(file -> {
            assertThat(loaded).contains("apparmor_parser --replace " + file);
            assertThat(file).content().contains("profile " + file.getFileName() + " ", "userns,");
        });
        assertThat(profiles.stream().map(SystemFiles::read))
                .anyMatch(text -> text.contains("/the other/libexec/potluck-native\" flags=(unconfined) {"));
    }

    @Test
    void aPathThatWouldBeAPatternIsRefused() throws IOException {
        assertThat(allowNamespacesIn("a*").status()).isEqualTo(125);
        assertThat(temp.resolve("profiles")).isEmptyDirectory();
    }
}
