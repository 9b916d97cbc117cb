package potluck.mpi;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import potluck.platform.host.Commands;

/** The observer's C code, in cases that no installed MPI produces. */
class ObserverTest {
    @TempDir
    static Path temp;

    private static void compile(String output, String source, String... flags) {
        Commands.Result result = Commands.run(
                Stream.concat(
                                Stream.of(
                                        "cc",
                                        "-D_GNU_SOURCE",
                                        "-o",
                                        temp + "/" + output,
                                        "src/test/programs/" + source),
                                Stream.of(flags))
                        .toList(),
                Map.of());
        assertThat(result.succeeded()).as(result.output()).isTrue();
    }

    @BeforeAll
    static void build() {
        compile("probe.so", "observer-probe.c", "-shared", "-fPIC", "-I../native/observer");
        compile("user", "observer-user.c", temp + "/probe.so", "-pthread");
    }

    private static Commands.Result ask(String question, String preload) {
        return Commands.run(List.of(temp + "/user", question), Map.of("LD_PRELOAD", preload));
    }

    @Test
    void aReturnAddressIsFoundOnTheStack() {
        assertThat(ask("finds", "")).isEqualTo(new Commands.Result(0, "yes"));
    }

    @Test
    void theSearchForOneThatIsNotThereStopsWhereTheStackEnds() {
        assertThat(ask("ends", "")).isEqualTo(new Commands.Result(0, "no"));
    }

    @ParameterizedTest
    @CsvSource({"-1, yes", "1, no"})
    void theStandardAbiIsNotTakenForOpenMpisOwn(int version, String known) {
        compile("mpi.so", "open-mpi-names.c", "-shared", "-fPIC", "-DABI=" + version);

        assertThat(ask("interface", temp + "/probe.so:" + temp + "/mpi.so")).isEqualTo(new Commands.Result(0, known));
    }
}
