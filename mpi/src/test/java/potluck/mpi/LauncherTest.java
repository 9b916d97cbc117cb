package potluck.mpi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;
import static potluck.platform.Fixtures.failureOf;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import potluck.mpi.Installation.Family;
import potluck.platform.host.Commands;
import potluck.platform.host.Nic;
import potluck.platform.settings.PortRange;
import potluck.protocol.job.Word;

class LauncherTest {
    private static final String STUB = "/run/stub";
    private static final Launch.Site ASH =
            new Launch.Site(new Nic("eth0", "192.0.2.1", 24, 1500, 0), "mlx5_0:1", null, 0, 2, 0, false);
    private static final Launch.Site BIRCH = new Launch.Site(
            new Nic("tun0", "198.51.100.2", 32, 1400, 0), null, new PortRange(50000, 50099), 2, 3, 0, true);
    private static final Launch TCP = new Launch(List.of(ASH, BIRCH), ASH, false, List.of());

    private static Launcher of(Family family) {
        String daemon = switch (family) {
            case HYDRA -> "hydra_pmi_proxy";
            case INTEL -> "hydra_bstrap_proxy";
            case OPEN_MPI_4 -> "orted";
            case OPEN_MPI_5 -> "prted";
        };
        return Launcher.of(new Installation(family, Path.of("/mpi/bin/mpiexec"), Path.of("/mpi/bin", daemon)));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            HYDRA      | :         | -launcher rsh -launcher-exec /run/stub      | -localhost 192.0.2.1 -f hosts
            INTEL      | :         | -bootstrap rsh -bootstrap-exec /run/stub    | -localhost 192.0.2.1 -machinefile hosts
            OPEN_MPI_4 | ' slots=' | --mca plm_rsh_agent /run/stub               | --hostfile hosts
            OPEN_MPI_5 | ' slots=' | --prtemca plm_ssh_agent /run/stub           | --hostfile hosts
            """)
    void hostfileAndCommand(Family family, String separator, String stubFlags, String hostFlags) {
        assertThat(of(family).hostfile(TCP)).isEqualTo("192.0.2.1" + separator + "2\n198.51.100.2" + separator + "3\n");
        assertThat(String.join(" ", of(family).command(TCP, "hosts", STUB)))
                .startsWith("/mpi/bin/mpiexec ")
                .contains(stubFlags, hostFlags, "-wdir / -n 5 ");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            HYDRA      | "/mpi/bin/hydra_pmi_proxy" --launcher-exec /run/stub --proxy-id 1 | run/hydra_pmi_proxy,--launcher-exec,/bin/false,--proxy-id,1
            INTEL      | /mpi/bin//hydra_bstrap_proxy --upstream-host ash /mpi/bin//hydra_pmi_proxy --usize -1 | run/hydra_bstrap_proxy,--upstream-host,192.0.2.1,run/hydra_pmi_proxy,--usize,-1
            OPEN_MPI_4 | PATH=/mpi/bin:$PATH ; export PATH ; /mpi/bin/orted -mca plm_rsh_agent "/run/stub" | run/orted,-mca,plm_rsh_agent,/bin/false
            OPEN_MPI_4 | ( . ./.profile; orted -mca uri "1.0;tcp://a (b)" -mca x "\\"q\\"" a\\ b "" ) | run/orted,-mca,uri,1.0;tcp://a (b),-mca,x,"q",a b,
            OPEN_MPI_5 | PRTE_PREFIX=/mpi;export PRTE_PREFIX;/mpi/bin/prted --prtemca prte_if_include "eth0" --prtemca ess "env" | run/prted,--prtemca,ess,env
            """)
    void theDaemonStartsFromTheTravellingRuntime(Family family, String line, String expected) {
        assertThat(daemonCommand(family, line)).isEqualTo(Word.all(List.of(expected.split(",", -1))));
    }

    private static List<Word> daemonCommand(Family family, String line) {
        return of(family).daemonCommand(TCP, line, STUB, name -> List.of(Word.of("run/" + name)));
    }

    @ParameterizedTest
    @EnumSource(Family.class)
    void anyOtherRemoteCommandIsRefused(Family family) {
        assertThat(failureOf(() -> daemonCommand(family, "uname -a")).cause()).contains("uname -a");
    }

    @Test
    void openMpisWarningAboutItsOwnRaceIsDropped() {
        String race =
                "[m1:06613] plm:rsh: Warning: setpgid(6620,6620) failed in parent with errno=Permission denied(13)";
        assertThat(of(Family.OPEN_MPI_4).withoutNoise(race + "\nreal\n" + race)).isEqualTo("real\n");
    }

    @Test
    void ranksArePinnedToTheirOwnInterfaceAndPorts() {
        assertThat(of(Family.HYDRA).rankSettings(TCP, BIRCH))
                .contains(
                        entry("UCX_NET_DEVICES", "tun0"),
                        entry("FI_TCP_IFACE", "tun0"),
                        entry("MPIR_CVAR_CH3_PORT_RANGE", "50000:50073"),
                        entry("UCX_TCP_PORT_RANGE", "50000-50073"));
        assertThat(of(Family.OPEN_MPI_4).rankSettings(TCP, ASH))
                .containsEntry("OMPI_MCA_btl_tcp_if_include", "192.0.2.0/24");
        assertThat(of(Family.OPEN_MPI_5).rankSettings(TCP, BIRCH))
                .contains(
                        entry("OMPI_MCA_btl_tcp_if_include", "tun0"),
                        entry("OMPI_MCA_btl_tcp_port_min_v4", "50000"),
                        entry("OMPI_MCA_btl_tcp_port_range_v4", "74"));
    }

    @ParameterizedTest
    @EnumSource(Family.class)
    void tcpIsNeverForcedOnAFabric(Family family) {
        assertThat(of(family).rankSettings(new Launch(TCP.hosts(), ASH, true, List.of()), ASH))
                .containsEntry("UCX_NET_DEVICES", "mlx5_0:1,eth0")
                .doesNotContainKeys("UCX_TLS", "FI_PROVIDER", "OMPI_MCA_btl");
    }

    @Test
    void theUsersOwnBindingReplacesOurs() {
        Launch bound = new Launch(TCP.hosts(), ASH, false, List.of("--bind-to", "core"));

        assertThat(of(Family.OPEN_MPI_4).command(bound, "hosts", STUB))
                .containsOnlyOnce("--bind-to")
                .containsSequence("--bind-to", "core");
    }

    @ParameterizedTest
    @EnumSource(names = {"HYDRA", "INTEL"})
    void aProgramThatSpeaksOnlyPmixFailsUnderHydra(Family family, @TempDir Path temp) {
        String program = temp.resolve("client").toString();
        Commands.Result built = Commands.run("cc", "src/test/programs/pmix-client.c", "-l:libpmix.so.2", "-o", program);
        assertThat(built.succeeded()).as(built.output()).isTrue();

        Commands.Result rank = Commands.run(List.of(program), of(family).rankSettings(TCP, ASH));
        assertThat(rank.output()).contains(Launcher.MISMATCH_TOKEN).doesNotContain("rank 0 of 1");
    }
}
