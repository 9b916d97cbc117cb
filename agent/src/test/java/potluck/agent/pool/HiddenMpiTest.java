package potluck.agent.pool;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import potluck.platform.host.Commands;

/** A job without a launcher that starts an MPI program which potluck could not see beforehand. */
class HiddenMpiTest extends OnAPool {
    @ParameterizedTest
    @CsvSource({
        "mpicc.mpich, src/test/programs/world-size.c, -lm",
        "mpicc.openmpi, src/test/programs/world-size.c, -lm",
        "cc, ../mpi/src/test/programs/pmix-client.c, -l:libpmix.so.2"
    })
    void ranksNeverFormWorldsOfTheirOwnInSilence(String compiler, String source, String library) throws IOException {
        PoolNode ash = pool.add("ash", 2);
        Path program = ash.directory.resolve("hidden");
        Commands.Result built = Commands.run(List.of(compiler, source, library, "-o", program.toString()), Map.of());
        assertThat(built.succeeded()).as(built.output()).isTrue();
        ash.variables.putAll(Map.of(
                "PROGRAM", program.toString(),
                "UCX_TLS", "self,sm",
                "OMPI_MCA_ess_singleton_isolated", "1",
                "OMPI_MCA_btl", "self"));

        RunningCommand job = ash.start("-n 2", "$PROGRAM");
        assertThat(job.process.onExit().join().exitValue()).as(job::errors).isNotZero();
        assertThat(job.errors()).contains("built with another MPI");
    }
}
