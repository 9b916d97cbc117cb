package potluck.recruit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import potluck.core.FailureException;
import potluck.platform.host.Commands;
import potluck.protocol.local.RecruitOrder;

class RecruitScriptTest {
    private static String settings(String... nodeOptions) {
        return RecruitScript.settings(BatchSystemTest.order("slurm", List.of(), List.of(nodeOptions)), List.of("own"));
    }

    @Test
    void tagsAddUpAndOtherSettingsReplace() {
        assertThat(settings()).isEqualTo("version = 1\nsandbox = false\ntag = [\"slurm\", \"own\", \"staff-only\"]\n");
        assertThat(settings("sandbox=false")).doesNotContain("staff-only");
        assertThat(settings("--tag=big", "sandbox = true"))
                .isEqualTo("version = 1\nsandbox = true\ntag = [\"slurm\", \"own\", \"big\"]\n");
    }

    @Test
    void theScriptGivesItsDataToTheAgentThatItStarts(@TempDir Path temp) throws IOException {
        Path kit = temp.resolve("kit");
        writeProgram(
                kit.resolve("potluck/bin/potluck"),
                "#!/bin/sh\n{ echo \"$*\"; cat \"$POTLUCK_HOME/settings.toml\"; } >&2");
        writeProgram(kit.resolve("potluck/runtime/bin/java"), "#!/bin/sh");
        writeProgram(kit.resolve("potluck/libexec/potluck-native"), "#!/bin/sh");
        Commands.run(
                "tar",
                "-C",
                kit.toString(),
                "-czf",
                temp.resolve("potluck.tar.gz").toString(),
                "potluck");
        Files.writeString(temp.resolve("invite"), "secret");
        Path machine = Files.writeString(temp.resolve("machine"), "Cpus = 3\n");
        RecruitOrder order = BatchSystemTest.order("condor", List.of(), List.of("tag=big"));
        Path script = temp.resolve("script");
        writeProgram(
                script,
                Files.readString(Path.of("../submit/src/main/dist/libexec/recruit"))
                        + RecruitScript.data(order, temp, List.of()));

        Commands.Result result =
                Commands.run(List.of(script.toString(), "7.0"), Map.of("_CONDOR_MACHINE_AD", machine.toString()), temp);
        assertThat(result.output())
                .matches("(?s)join - --foreground --name condor-7.0 --slots 3 --idle-limit=0\\w* --lifetime=1h\n.*")
                .endsWith(RecruitScript.settings(order, List.of()).strip());
    }

    private static void writeProgram(Path file, String text) throws IOException {
        Files.createDirectories(file.getParent());
        Files.writeString(file, text);
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwx------"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"tag", "tag=", "slots=9", "name=x", "ports=1-2", "colour=red", "tag=a'; rm -r /"})
    void aBadNodeOptionIsWrongUsage(String option) {
        assertThatThrownBy(() -> settings(option))
                .isInstanceOfSatisfying(
                        FailureException.class,
                        e -> assertThat(e.failure().status()).isEqualTo(2));
    }
}
