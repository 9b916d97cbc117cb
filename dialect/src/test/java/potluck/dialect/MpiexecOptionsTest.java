package potluck.dialect;

import static org.assertj.core.api.Assertions.assertThat;
import static potluck.platform.Fixtures.failureOf;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import potluck.protocol.local.Invocation;
import potluck.protocol.spec.JobSpec;
import potluck.protocol.spec.ProgramPart;

class MpiexecOptionsTest {
    @TempDir
    Path temp;

    private JobCall call(String line) {
        return new Calls(temp).typed(Invocation.Verb.MPIEXEC, line);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "-np 6 -x A=1 --map-by ppr:2:node --bind-to core --oversubscribe -wdir /usr ./prog -n 9",
                "--allow-run-as-root -n 6 -genv A 1 -ppn 2 -bind-to none --map-by :OVERSUBSCRIBE --wdir=/usr ./prog -n 9",
                "\u2013np 6 -genv A=1 -N 2 --mca rmaps_base_oversubscribe 1 -hostfile nodes -wd /usr -- ./prog -n 9"
            })
    void bothFamiliesOptionsMeanTheSame(String line) {
        JobCall call = call(line);
        assertThat(call.spec().size().ranks()).isEqualTo(new JobSpec.Ranks(6, 6));
        assertThat(call.spec().launch().variables()).containsExactly("A=1");
        assertThat(call.spec().size().ranksPerNode()).isEqualTo(2);
        assertThat(call.spec().size().oversubscribes()).isTrue();
        assertThat(call.spec().task().command()).containsExactly("./prog", "-n", "9");
        assertThat(call.spec().origin().directory()).isEqualTo(Path.of("/usr"));
        assertThat(call.notices()).isEmpty();
    }

    @Test
    void parametersReachTheRanksUnlessTheyArePotlucksToChoose() {
        JobCall call = call("-n 2 --mca coll ^han --mca btl_tcp_if_include ib0 -H a,b ./prog");
        assertThat(call.spec().launch().variables()).containsExactly("OMPI_MCA_coll=^han");
        assertThat(call.notices()).singleElement().asString().contains("--mca btl_tcp_if_include", "-H a,b");
    }

    @Test
    void eachProgramHasItsOwnRanksAndVariables() {
        JobSpec spec = call("-env A 1 ./a x : -np 3 -env B 2 ./b").spec();
        assertThat(spec.size().ranks()).isEqualTo(new JobSpec.Ranks(4, 4));
        assertThat(spec.launch().variables()).isEmpty();
        assertThat(spec.task().parts())
                .containsExactly(
                        new ProgramPart(1, List.of("./a", "x"), List.of("A=1")),
                        new ProgramPart(3, List.of("./b"), List.of("B=2")));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            -np 2 --oversubscibe ./a   | did you mean -oversubscribe?
            -np two ./a                | is not a whole number
            -np                        | lacks its value
            -np 2                      | there is no PROGRAM
            -np 2 ./a :                | no program on one side of a colon
            -n 1 ./a : -wdir /usr ./b  | work in one directory
            -n 2 -wdir /nowhere ./a    | cannot work in /nowhere
            -n 2 --stdin all ./a       | only rank 0
            """)
    void whatCannotBeFollowedIsRefused(String line, String words) {
        assertThat(failureOf(() -> call(line)).render()).contains(words);
    }
}
