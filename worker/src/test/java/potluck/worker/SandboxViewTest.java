package potluck.worker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import potluck.node.process.Sandbox;
import potluck.protocol.job.OwnPaths;

/** A submitter chooses these paths, and must not be able to send bubblewrap through a link. */
class SandboxViewTest {
    @TempDir
    Path step;

    private static OwnPaths paths(Map<String, String> links) {
        return new OwnPaths(
                "/home/ada/case",
                new OwnPaths.Software(List.of("/usr", "/home/ada/case/env"), links, "/home/ada", "key"));
    }

    @Test
    void noLinkIsMadeBeneathALinkOrInWhatTheSubmitterServes() throws IOException {
        Map<String, String> links = Map.of(
                "/bin", "/oldroot", "/bin/x", "x", "/usr/x", "x", "/home/ada/case/x", "x", "/home/ada/env", "case/env");
        Sandbox.View view =
                new SandboxView(paths(links), Path.of("/work"), false, Path.of("/software")).in(StepScratch.in(step));
        assertThat(view.links()).containsOnlyKeys("/bin", "/home/ada/env");
        assertThat(view.binds())
                .extracting(Sandbox.Bind::place)
                .containsExactly("/home/ada", "/home/ada/case", "/home/ada/case/env", "/usr", "/var/tmp");
        assertThat(SandboxView.mountPointsBeneath("/home/ada/case", paths(links)))
                .containsExactly("env");
    }

    @Test
    void nothingIsMountedInsideADirectoryOnNfs() throws IOException {
        assertThat(new SandboxView(paths(Map.of()), Path.of("/home/ada/case"), true, Path.of("/software"))
                        .in(StepScratch.in(step))
                        .binds())
                .extracting(Sandbox.Bind::place)
                .contains("/home/ada/case")
                .doesNotContain("/home/ada/case/env");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "/",
                "case",
                "/a/../oldroot",
                "/a/./b",
                "/a//b",
                "/a/",
                "/proc/1/root",
                "/potluck/job",
                "/dev/shm",
                "/sys",
                "/a\0"
            })
    void aPathThatIsNotPlainOrIsTheSandboxsOwnIsRefused(String path) {
        assertThatIllegalArgumentException().isThrownBy(() -> new OwnPaths(path, null));
        assertThatIllegalArgumentException().isThrownBy(() -> paths(Map.of(path, "x")));
    }
}
