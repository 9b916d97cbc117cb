package potluck.coordinator.software;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import potluck.core.FailureException;
import potluck.core.workspace.Permission;
import potluck.dialect.Specs;
import potluck.mpi.Inspector;
import potluck.mpi.OwnSystem;
import potluck.protocol.spec.JobSpec;

/** Which jobs get the submitter's software, and how much of the user's home that shows. */
class SoftwareFinderTest {
    @TempDir
    Path temp;

    private Path home;
    private Path here;
    private final Map<String, String> environment = new HashMap<>();

    @BeforeEach
    void makeHome() throws IOException {
        home = temp.toRealPath().resolve("home");
        here = Files.createDirectories(home.resolve("work"));
        environment.putAll(Map.of("HOME", home.toString(), "PATH", "/usr/bin:/bin"));
    }

    private Path program(String path) throws IOException {
        Path file = home.resolve(path);
        Files.createDirectories(file.getParent());
        return Files.copy(Path.of("/bin/true"), file, StandardCopyOption.COPY_ATTRIBUTES);
    }

    private SoftwareFinder finder(String... words) {
        JobSpec options = Specs.of(Stream.concat(
                        words[0].equals("--live") ? Stream.of("-n", "2") : Stream.of("-n", "2", "--copy"),
                        Stream.of(words))
                .toList());
        return new SoftwareFinder(
                options,
                here,
                here,
                environment,
                new Inspector(OwnSystem.ROOT, here, environment)
                        .inspect(options.task().command(), null));
    }

    private Stream<String> treesOf(String... words) {
        return finder(words).find(List.of(), List.of(), List.of()).trees().own().stream()
                .map(tree -> home.relativize(tree).toString());
    }

    @Test
    void plainProgramsAndShellCommandsDoWithout() throws IOException {
        program("work/bin/solver");
        Files.createDirectory(here.resolve("lib"));
        assertThat(Stream.of(
                        finder("bin/solver"),
                        finder("hostname"),
                        finder("sh", "-c", "echo a | awk 1 # x"),
                        finder("--no-software", "perl")))
                .noneMatch(SoftwareFinder::isWanted);
        assertThat(Stream.of(
                        finder("perl"),
                        finder("sh", "-c", "cd /; perl -e 1"),
                        finder("env", "A=1", "perl"),
                        finder("--live", "hostname")))
                .allMatch(SoftwareFinder::isWanted);
    }

    @Test
    void ofAProjectOrTheHomeOnlyTheInstalledPartsAreShown() throws IOException {
        for (String path : List.of(
                "project/bin/tool",
                "project/share/table",
                "project/thesis",
                ".local/bin/own",
                ".local/lib/x",
                ".local/share/keys")) program(path);
        assertThat(finder(home + "/project/bin/tool").isWanted()).isTrue();
        assertThat(treesOf(home + "/project/bin/tool")).containsExactly("project/bin", "project/share");
        assertThat(treesOf("--live", home + "/.local/bin/own")).containsExactly(".local/bin", ".local/lib");
    }

    @Test
    void aLinkOnTheWayIsShownAsALink() throws IOException {
        program("versions/3/bin/tool");
        program("versions/3/conda-meta/history");
        Files.createSymbolicLink(home.resolve("current"), Path.of("versions/3"));
        JobSoftware software = finder("--live", home + "/current/bin/tool").find(List.of(), List.of(), List.of());
        assertThat(software.trees().own()).containsExactly(home.resolve("versions/3"));
        assertThat(software.granted()).contains(new Permission(Permission.Kind.WAY, home + "/current"));
        assertThat(finder("--software", home + "/current", "true")
                        .find(List.of(), List.of(), List.of())
                        .links())
                .containsEntry(home + "/current", "versions/3");
    }

    @Test
    void searchPathsAreShownButNeverTheHomeOrTheCurrentDirectoryAndNoOtherVariableTravels() throws IOException {
        Files.createDirectories(here.resolve("src"));
        environment.putAll(Map.of(
                "PERL5LIB",
                "src:" + home + ":" + here,
                "TABLES",
                here + "/src",
                "TOKEN",
                "abc",
                "DIARY",
                home + "/diary"));
        assertThat(treesOf("perl")).containsExactly("work/src");
        assertThat(finder("perl").find(List.of(), List.of(), List.of()).variables())
                .containsOnlyKeys("PATH", "HOME", "PERL5LIB", "TABLES")
                .containsEntry("PERL5LIB", here + "/src:" + home + ":.");
        assertThat(treesOf("--live", "perl"))
                .as("what is in a live directory stays writable")
                .isEmpty();
    }

    @Test
    void anInterpretersSettingsTravelButNotItsSecrets() {
        environment.putAll(Map.of(
                "PYTHONHASHSEED", "7",
                "PYTHON_API_TOKEN", "abc",
                "JULIA_PKG_SERVER", "https://me:pw@host",
                "R_GITHUB_PAT", "abc"));
        assertThat(finder("perl").find(List.of(), List.of(), List.of()).variables())
                .containsOnlyKeys("PATH", "HOME", "PYTHONHASHSEED");
    }

    @Test
    void aHiddenDirectoryThatIsSearchedIsATreeOfItsOwn() throws IOException {
        program("project/deep/.modules/one");
        environment.put("PERL5LIB", home + "/project:" + home + "/project/deep/.modules");
        assertThat(treesOf("perl")).containsExactly("project", "project/deep/.modules");
    }

    @Test
    void aTemporaryDirectoryIsNeverSoftware() {
        environment.put("LD_LIBRARY_PATH", "/var/tmp");
        assertThat(treesOf("perl")).isEmpty();
    }

    @Test
    void aBuildInTheCurrentDirectoryTravelsAsACopyWithItsInputsAndSoDoesAScript() throws IOException {
        program("work/build/bin/app");
        program("work/build/lib/part");
        program("work/build/plugins/extra");
        Files.writeString(program("work/build/bin/run.sh"), "#!/bin/sh\n");
        assertThat(finder("build/bin/app").find(List.of(), List.of(), List.of()).showsProgram())
                .isTrue();
        assertThat(Stream.of(finder("--input", "build/plugins", "build/bin/app"), finder("build/bin/run.sh")))
                .noneMatch(SoftwareFinder::isWanted);
    }

    @Test
    void aTreeThatHoldsTheJobsDirectoryIsNotCached() throws IOException {
        here = Files.createDirectories(home.resolve("project/run"));
        environment.put("PERL5LIB", home + "/project");

        JobSoftware software = finder("--live", "perl").find(List.of(), List.of(), List.of());
        assertThat(software.trees().own()).isEmpty();
        assertThat(software.granted()).contains(new Permission(Permission.Kind.SOFTWARE, home + "/project"));
    }

    @Test
    void aLinkThatAWorkerMakesShowsNothingMoreToTheNextAttempt() throws IOException {
        program(".ssh/key");
        environment.put("PERL5LIB", "src");
        SoftwareFinder finder = finder("--live", "perl");
        assertThat(finder.find(List.of(), List.of(), List.of()).trees().own()).isEmpty();
        Files.createSymbolicLink(here.resolve("src"), home.resolve(".ssh"));
        assertThat(finder.find(List.of(), List.of(), List.of()).trees().own()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "nothing, no such file",
        ".., whole home",
        "/, whole home",
        "/proc/sys, its own /proc",
        "/var/tmp, its own /var/tmp"
    })
    void aTreeThatCannotBeShownIsRefused(String tree, String cause) {
        assertThatExceptionOfType(FailureException.class)
                .isThrownBy(() -> finder("--software", tree, "true"))
                .satisfies(error -> assertThat(error.failure().cause()).contains(cause));
    }
}
