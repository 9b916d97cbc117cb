package potluck.worker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import potluck.node.process.Sandbox;
import potluck.protocol.job.OwnPaths;
import potluck.protocol.spec.JobSpec;

/** A submitter chooses these paths, and must not be able to send bubblewrap through a link. */
class SandboxViewTest {
    @TempDir
    Path step;

    private static OwnPaths.Software software(Map<String, String> links, String... trees) {
        return new OwnPaths.Software(
                Stream.concat(Stream.of("/usr"), Stream.of(trees)).toList(), links, "/home/ada", "key", "version");
    }

    private static OwnPaths.Workspace workspace(String directory) {
        return new OwnPaths.Workspace(JobSpec.Sharing.LIVE, directory, "/home/ada", List.of("/home"), Map.of());
    }

    private static OwnPaths paths(Map<String, String> links) {
        return new OwnPaths(workspace("/home/ada/case"), software(links, "/home/ada/case/env"));
    }

    private static SandboxView view(OwnPaths paths, @Nullable Path direct) {
        return new SandboxView(paths, Path.of("/files"), Path.of("/software"), direct, Path.of("/scratch"));
    }

    @Test
    void noLinkIsMadeBeneathALinkOrInWhatTheSubmitterServes() throws IOException {
        Map<String, String> links =
                Map.of("/bin", "/oldroot", "/bin/x", "x", "/usr/x", "x", "/home/ada/case/x", "x", "/var", "/oldroot");
        Sandbox.View view = view(paths(links), null).in(StepScratch.in(step));

        assertThat(view.links()).containsOnlyKeys("/bin");
        assertThat(view.binds())
                .extracting(Sandbox.Bind::place)
                .containsExactly("/home", "/home/ada/.cache", "/home/ada/case/env", "/tmp", "/usr", "/var/tmp");
        assertThat(view(paths(links), null).fixedInWorkspace()).contains("home/ada/case/env", "home/ada/.cache");
    }

    @Test
    void nothingIsMountedInsideADirectoryOnNfs() throws IOException {
        assertThat(view(paths(Map.of()), Path.of("/home/ada/case"))
                        .in(StepScratch.in(step))
                        .binds())
                .extracting(Sandbox.Bind::place)
                .contains("/home/ada/case")
                .doesNotContain("/home/ada/case/env");
    }

    @Test
    void nothingIsMountedInAPlaceWhereAnEarlierStepCouldHaveLeftALink() throws IOException {
        OwnPaths.Software inScratch = software(Map.of("/var/tmp/link", "x"), "/tmp/env", "/home/ada/.cache/env");
        for (OwnPaths paths :
                List.of(new OwnPaths(workspace("/home/ada/case"), inScratch), new OwnPaths(null, inScratch)))
            assertThat(view(paths, null).in(StepScratch.in(step)).binds())
                    .noneMatch(bind -> bind.source().startsWith("/scratch"));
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
        assertThatIllegalArgumentException().isThrownBy(() -> workspace(path));
        assertThatIllegalArgumentException().isThrownBy(() -> paths(Map.of(path, "x")));
    }
}
