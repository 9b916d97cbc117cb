package potluck.mpi;

import static org.assertj.core.api.Assertions.assertThat;
import static potluck.platform.Fixtures.failureOf;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import potluck.core.Failure;
import potluck.mpi.Installation.Family;
import potluck.platform.Fixtures;
import potluck.platform.host.Commands;
import potluck.platform.host.Nic;

/** Made-up installations, whose libraries have the names and the dependencies of real ones. */
class InspectorTest {
    private final Map<String, String> environment = new HashMap<>(Map.of("PATH", "/nonexistent"));
    private Path root;

    @BeforeEach
    void makeRoot(@TempDir Path temp) throws IOException {
        root = temp.toRealPath();
        Files.createDirectories(root.resolve("mpi/lib"));
    }

    private void programs(String text, String... paths) throws IOException {
        for (String path : paths)
            assertThat(Fixtures.put(root, path, text).toFile().setExecutable(true))
                    .isTrue();
    }

    /** Builds {@code app} on the first of these libraries, each of which needs the next and holds {@code text}. */
    private void link(String text, String... libraries) throws IOException {
        Path source = Fixtures.put(root, "a.c", "char text[] = \"" + text + "\"; int main(void) { return 0; }");
        Path lib = root.resolve("mpi/lib");
        for (int i = libraries.length - 1; i >= -1; i--) {
            List<String> words = new ArrayList<>(
                    List.of("cc", source.toString(), "-L" + lib, "-Wl,--no-as-needed,-rpath," + lib, "-o"));
            if (i < 0) words.add(root.resolve("app").toString());
            else words.addAll(List.of(lib.resolve(libraries[i]).toString(), "-shared", "-fPIC"));
            if (i + 1 < libraries.length) words.add("-l:" + libraries[i + 1]);
            Commands.Result result = Commands.run(words, Map.of());
            assertThat(result.succeeded()).as(result.output()).isTrue();
        }
    }

    private Installation chosen() {
        return new Inspector(OwnSystem.ROOT, root, environment)
                .inspect(List.of("./app"), null)
                .mpi();
    }

    @ParameterizedTest
    @ValueSource(strings = {"OMPI_PRTERUN", "PRTE_PREFIX", "configure", "PATH"})
    void openMpi5FindsAPrrteThatIsInstalledApart(String namedBy) throws IOException {
        Path prterun = root.resolve("prrte/bin/prterun");
        programs("", "prrte/bin/prterun", "prrte/bin/prted", "mpi/bin/ompi_info");
        programs("\0prterun\0" + (namedBy.equals("configure") ? prterun + "\0" : ""), "mpi/bin/mpirun");
        Map<String, Path> values =
                Map.of("OMPI_PRTERUN", prterun, "PRTE_PREFIX", root.resolve("prrte"), "PATH", prterun.getParent());
        if (values.containsKey(namedBy))
            environment.put(namedBy, values.get(namedBy).toString());
        link("", "libmpi.so.40");

        assertThat(chosen())
                .isEqualTo(new Installation(
                        Family.OPEN_MPI_5, root.resolve("mpi/bin/mpirun"), prterun.resolveSibling("prted")));
        Launch.Site here = new Launch.Site(Nic.LOOPBACK, null, null, 0, 1, 0, false);
        assertThat(Launcher.of(chosen()).daemonSettings(new Launch(List.of(here), here, false, List.of()), here))
                .containsEntry("OMPI_PRTERUN", prterun.toString());
    }

    @ParameterizedTest
    @CsvSource({
        "libmpi_abi.so.1, libopen_mpi.so.0, OPEN_MPI_5",
        "libmpi.so.0, libopen-pal.so.0, OPEN_MPI_5",
        "libmpi_abi.so.1, libfabric.so.1, HYDRA",
        "libmpi.so.0, libfabric.so.1, HYDRA"
    })
    void aLibraryWhoseNameBothKindsUseIsKnownByWhatItLoads(String name, String loaded, Family family)
            throws IOException {
        programs("", "mpi/bin/mpirun", "mpi/bin/ompi_info", "mpi/bin/prted");
        programs("", "mpi/bin/mpiexec.hydra", "mpi/bin/hydra_pmi_proxy");
        link("", name, loaded);

        assertThat(chosen().family()).isEqualTo(family);
    }

    @Test
    void anMpichThatSpeaksOnlyPmixIsRefused() throws IOException {
        programs("", "mpi/bin/mpiexec.hydra", "mpi/bin/hydra_pmi_proxy");
        link("", "libmpich.so.12", "libpmix.so.2");

        Failure failure = failureOf(this::chosen);
        assertThat(failure.render()).contains("rank 0 of 1", "built for PMIx", "mpicc.openmpi");
    }

    @Test
    void anMpichThatAlsoSpeaksToHydraRuns() throws IOException {
        programs("", "mpi/bin/mpiexec.hydra", "mpi/bin/hydra_pmi_proxy");
        link("PMI_FD", "libmpich.so.12", "libpmix.so.2");

        assertThat(chosen().family()).isEqualTo(Family.HYDRA);
    }
}
