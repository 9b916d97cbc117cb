package potluck.submit;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import potluck.platform.host.Commands;

/** How an installation's scripts start Java. Its jar is empty, so no agent ever runs. */
class JavaLaunchTest {
    @TempDir
    Path installation;

    @BeforeEach
    void install() throws IOException {
        Commands.run("cp", "-R", "src/main/dist/.", installation.toString());
        Path jar = Files.createDirectory(installation.resolve("lib")).resolve("potluck.jar");
        new JarOutputStream(Files.newOutputStream(jar), new Manifest()).close();
    }

    private Commands.Result run(String variable, String value, String script) {
        return Commands.run(
                List.of("sh", "-c", "installation=$PWD; . libexec/java; " + script),
                Map.of("JAVA_HOME", System.getProperty("java.home"), variable, value),
                installation);
    }

    @ParameterizedTest
    @ValueSource(strings = {"JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS", "JDK_JAVA_OPTIONS"})
    void optionsForTheUsersOtherJavaProgramsDoNotReachPotluck(String variable) {
        for (String profile : List.of("agent", "command")) {
            Commands.Result result = run(variable, "-XX:+UseG1GC", "potluck_java " + profile + " -version");

            assertThat(result.succeeded()).as(result.output()).isTrue();
            assertThat(result.output()).doesNotContain("Picked up").doesNotContainIgnoringCase("error");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"sh $PWD/libexec/agent", "sh bin/potluck start --foreground --listen 127.0.0.1"})
    void anAgentWhoseJavaCannotStartSaysWhy(String command) {
        Commands.Result result = run("POTLUCK_JAVA_OPTIONS", "-XX:+UseG1GC", command + " >/dev/null");

        assertThat(result.succeeded()).isFalse();
        assertThat(result.output()).contains("Multiple garbage collectors selected");
    }

    @Test
    void verificationAndTheArchivesAddressAreLeftToJava() {
        for (String profile : List.of("agent", "command")) {
            assertThat(run(
                                    "POTLUCK_JAVA_OPTIONS",
                                    "",
                                    "potluck_java " + profile + " -XX:+DisplayVMOutput -XX:+PrintFlagsFinal -version")
                            .output())
                    .containsPattern("BytecodeVerificationRemote += true .*\\{default}")
                    .containsPattern("ArchiveRelocationMode .*\\{default}");
        }
    }
}
