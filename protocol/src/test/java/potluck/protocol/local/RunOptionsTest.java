package potluck.protocol.local;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;
import potluck.protocol.spec.JobSpec;

class RunOptionsTest {
    private static RunOptions parse(String line) {
        return RunOptions.parse(List.of(line.split(" ")));
    }

    @Test
    void optionsEndAtTheProgram() {
        RunOptions options =
                parse("-np 4:16 --on a,b --time 1h30m --mpiexec-arg --verbose ./prog -n 2 -- @file --help");

        assertThat(options.ranks).isEqualTo(new JobSpec.Ranks(4, 16));
        assertThat(options.on).containsExactly("a", "b");
        assertThat(options.time).isEqualTo(Duration.ofMinutes(90));
        assertThat(options.launcherArguments).containsExactly("--verbose");
        assertThat(options.command).containsExactly("./prog", "-n", "2", "--", "@file", "--help");
        assertThat(options.help || options.verbose).isFalse();
    }

    @Test
    void twoDashesAllowAProgramThatLooksLikeAnOption() {
        assertThat(parse("-n2 -- -prog").command).containsExactly("-prog");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            -n 0 p                           | not a whole number
            -n x p                           | not a whole number
            -n 4: p                          | not a whole number
            -n 8:4 p                         | MIN is above MAX
            -n 2                             | no PROGRAM
            p                                | say how many ranks
            -n 2 --each-node p               | cannot go with -n
            -n 2 --time 10 p                 | with a unit
            -n 2 --time 0s p                 | longer than 0s
            -n 2 -q -v p                     | contradict
            -n 2 --detach --dry-run p        | starts no job
            -n 2 --retries -1 p              | from 0 to 100
            -n 2 --env 1A=b p                | NAME=VALUE
            -n 999999 --cpus-per-rank 9999 p | at most
            -n 2 --condor --slurm p          | choose one
            --each-node --condor p           | chooses the nodes
            -n 2 --batch-option a=b p        | need --condor or --slurm
            p -n 2                           | options go before PROGRAM
            -n 2 /usr/bin/mpirun -np 2 p     | leave out /usr/bin/mpirun
            -n 2 --lable p                   | Unknown option
            """)
    void wrongUsageSaysWhy(String line, String why) {
        assertThatThrownBy(() -> parse(line))
                .isInstanceOf(CommandLine.ParameterException.class)
                .hasMessageContaining(why);
    }
}
