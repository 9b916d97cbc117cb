package potluck.mpi;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import potluck.platform.host.Commands;
import potluck.platform.host.Nic;

class OpenMpiOnAFabricTest {
    @Test
    void debiansOpenMpiMayUseThePlugInsForIt() {
        Launch.Site site = new Launch.Site(Nic.LOOPBACK, "mlx5_0:1", null, 0, 1, 0, false);
        Installation debians = Installation.firstOf(Lineage.OPEN_MPI, Installation.onPath("/usr/bin"))
                .orElseThrow();
        Map<String, String> settings =
                Launcher.of(debians).rankSettings(new Launch(List.of(site, site), site, true, List.of()), site);

        String parameters = Commands.run(
                        List.of("/usr/bin/ompi_info", "--param", "all", "all", "--level", "9", "--parsable"), settings)
                .output();
        assertThat(parameters.lines().filter(line -> line.matches("mca:(pml|osc|mtl):base:param:\\1:value:.*")))
                .hasSize(3)
                .noneMatch(line -> line.matches(".*(ucx|ofi).*"));
    }

    @Test
    void onlyTheirExclusionIsLifted() {
        assertThat(McaParameters.allowingFabrics("# mtl = ^ofi\npml = ^ucx\npml = cm\n osc=^ucx, pt2pt\nbtl = ^ofi\n"))
                .isEqualTo(Map.of("OMPI_MCA_osc", "^pt2pt"));
    }
}
