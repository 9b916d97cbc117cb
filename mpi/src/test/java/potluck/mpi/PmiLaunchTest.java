package potluck.mpi;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import potluck.platform.host.Commands;
import potluck.platform.host.Nic;

/** Which jobs can do without their launcher. The programs are built with this machine's real MPIs. */
class PmiLaunchTest {
    private final Map<String, String> environment = new HashMap<>(Map.of("PATH", Commands.SYSTEM_PATH));

    @TempDir
    Path directory;

    private void build(String compiler, String file, String source, String... flags) throws IOException {
        List<String> words = new ArrayList<>(List.of(
                compiler,
                "-o",
                directory.resolve("app").toString(),
                Files.writeString(directory.resolve(file), source).toString()));
        words.addAll(List.of(flags));
        Commands.Result result = Commands.run(words, environment);
        assertThat(result.succeeded()).as(result.output()).isTrue();
    }

    private void buildInC(String mpi, String... flags) throws IOException {
        build("mpicc." + mpi, "app.c", "#include <mpi.h>\nint main(void) { return MPI_Init(0, 0); }", flags);
    }

    private boolean suits(String... command) {
        return PmiLaunch.suits(
                new Inspector(OwnSystem.ROOT, directory, environment).inspect(List.of(command), null), environment);
    }

    @Test
    void aPlainProgramOfOpenMpi4SuitsButNotBehindAWrapper() throws IOException {
        buildInC("openmpi");

        assertThat(suits("./app")).isTrue();
        assertThat(suits("env", "./app")).isFalse();
    }

    @Test
    void mpichKeepsItsLauncher() throws IOException {
        buildInC("mpich");

        assertThat(suits("./app")).isFalse();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "MPI_Comm_spawn_multiple",
                "MPI_Comm_accept",
                "MPI_Comm_connect",
                "MPI_Comm_disconnect",
                "PMPI_Comm_join",
                "MPI_Open_port",
                "MPI_Unpublish_name",
                "MPI_Lookup_name",
                "dlopen"
            })
    void aCallBeyondOneWorldNeedsTheLauncher(String function) throws IOException {
        buildInC("openmpi", "-Wl,-u," + function);

        assertThat(suits("./app")).isFalse();
    }

    @ParameterizedTest
    @CsvSource({"'', true", "call MPI_Comm_disconnect(c), false"})
    void fortranIsReadToo(String call, boolean expected) throws IOException {
        build(
                "mpif90.openmpi",
                "app.f90",
                "use mpi_f08\ntype(MPI_Comm) c\ncall MPI_Init()\n" + call + "\nprint *, 1\nend\n");

        assertThat(suits("./app")).isEqualTo(expected);
    }

    @Test
    void anotherLibraryMightMakeSuchACall() throws IOException {
        Path library = directory.resolve("libsolver.so");
        build("cc", "solver.c", "int solve;", "-shared");
        Files.move(directory.resolve("app"), library);
        buildInC("openmpi", "-L" + directory, "-Wl,--no-as-needed,-rpath," + directory, "-lsolver");

        assertThat(suits("./app")).isFalse();
    }

    @ParameterizedTest
    @CsvSource({
        "OMPI_MCA_btl, true",
        "OMPI_MCA_coll_tuned_use_dynamic_rules, true",
        "OMPI_MCA_rmaps_base_mapping_policy, false",
        "OMPI_MCA_mca_base_env_list, false",
        "PMIX_MCA_gds, false"
    })
    void aSettingThatMayBeForTheLauncherGetsOne(String name, boolean expected) throws IOException {
        buildInC("openmpi");
        environment.put(name, "1");

        assertThat(suits("./app")).isEqualTo(expected);
    }

    @Test
    void soDoesAFileOfSettings() throws IOException {
        buildInC("openmpi");
        environment.put("HOME", directory.toString());
        assertThat(suits("./app")).isTrue();

        Files.createFile(Files.createDirectory(directory.resolve(".openmpi")).resolve("mca-params.conf"));
        assertThat(suits("./app")).isFalse();
    }

    @ParameterizedTest
    @CsvSource({"1024, false, '', true", "1025, false, '', false", "2, true, '', false", "2, false, -v, false"})
    void aLaunchSuitsUnlessItIsHugeOnAFabricOrHasOptions(int ranks, boolean fabric, String option, boolean expected) {
        Launch.Site site = new Launch.Site(Nic.LOOPBACK, null, null, 0, ranks, 0, false);
        Launch launch = new Launch(List.of(site), site, fabric, option.isEmpty() ? List.of() : List.of(option));

        assertThat(PmiLaunch.suits(launch)).isEqualTo(expected);
    }
}
