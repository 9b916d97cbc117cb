package potluck.dialect;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static potluck.platform.Fixtures.failureOf;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import potluck.core.Failure;
import potluck.core.Signals;
import potluck.protocol.local.Invocation;
import potluck.protocol.spec.CheckpointSignal;
import potluck.protocol.spec.JobSpec;

class DirectivesTest {
    private static final String CLEAN =
            "#!/bin/sh\n#SBATCH --ntasks=4\n#SBATCH -J \"my job\" # a name\n#SBATCH -t 1-02\n\nsrun ./prog\n";

    @TempDir
    Path temp;

    private JobSpec spec(String words) {
        return new Calls(temp).directive("#SBATCH " + words).spec();
    }

    @ParameterizedTest
    @CsvSource({
        "5, PT5M",
        "5:30, PT5M30S",
        "2:05:30, PT2H5M30S",
        "1-2, PT26H",
        "1-2:30, PT26H30M",
        "1-0:0:9, PT24H9S",
        "90:00, PT1H30M",
        "90s, PT1M30S",
        "0,",
        "UNLIMITED,"
    })
    void timesAreSlurms(String text, @Nullable Duration time) {
        assertThat(spec("-t " + text).times().limit()).isEqualTo(time);
        assertThat(spec("--time=" + text).times().limit()).isEqualTo(time);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "-n 6 -c 2 -N 3 -J a -o b -e c",
                "-n6 -c2 -N3 -Ja -ob -ec",
                "--ntasks=6 --cpus-per-task=2 --nodes=3-5 --job-name=a --output=b --error=c",
                "--ntasks-per-node 2 --cpus-per-t 2 --nodes 3 --job a --out b --err c"
            })
    void longAndShortFormsAgree(String words) {
        JobSpec spec = spec(words);
        assertThat(spec.size().ranks()).isEqualTo(new JobSpec.Ranks(6, 6));
        assertThat(spec.size().cpusPerRank()).isEqualTo(2);
        assertThat(spec.size().nodes()).isEqualTo(3);
        assertThat(Stream.of(
                        spec.streams().name(),
                        spec.streams().output(),
                        spec.streams().error()))
                .containsExactly("a", "b", "c");
    }

    @Test
    void resourcesAndConditionsAreUnderstood() {
        assertThat(spec("--mem=500").size().resources().perNode().memoryBytes()).isEqualTo(500L << 20);
        assertThat(spec("--mem-per-cpu=2gb").size().resources().perSlot().memoryBytes())
                .isEqualTo(2L << 30);
        assertThat(spec("--mem=0").size().exclusive()).isTrue();
        assertThat(spec("--exclusive").size().exclusive()).isTrue();
        assertThat(spec("--requeue").times().retries()).isEqualTo(5);
        assertThat(spec("--requeue --no-requeue").times().retries()).isZero();
        assertThat(spec("--signal=B:SIGUSR1@90").times().warning())
                .isEqualTo(new CheckpointSignal(Signals.parse("USR1"), Duration.ofSeconds(90), true));
        assertThat(spec("-x ash,pc[08-10]").nodes().exclude()).containsExactly("ash", "pc08", "pc09", "pc10");
        JobSpec.Start start =
                spec("-d afterok:12:34,afterany:56,singleton -a 1-9%2").start();
        assertThat(start.after()).containsExactly("12", "34");
        assertThat(start.afterAny()).containsExactly("56");
        assertThat(start.singleton()).isTrue();
        assertThat(start.tasks()).isEqualTo("1-9%2");
    }

    @Test
    void theCommandLineWinsAndOurOwnDirectivesCount() {
        JobCall call = new Calls(temp)
                .batch("-n 2", "#!/bin/sh\n#SBATCH -n 8 -J kept\n#POTLUCK --tag big --wait 5m\n".getBytes(UTF_8));
        assertThat(call.spec().size().ranks()).isEqualTo(new JobSpec.Ranks(2, 2));
        assertThat(call.spec().streams().name()).isEqualTo("kept");
        assertThat(call.spec().nodes().tags()).containsExactly("big");
        assertThat(call.spec().nodes().longestWait()).hasMinutes(5);
        assertThat(call.answer() == JobCall.Answer.SUBMIT_AND_WAIT).isFalse();
        assertThat(new Calls(temp).batch("--wait", CLEAN.getBytes(UTF_8)).answer() == JobCall.Answer.SUBMIT_AND_WAIT)
                .isTrue();
    }

    @Test
    void exportAndChdirChangeWhatTheScriptInherits() throws IOException {
        Path sub = Files.createDirectory(temp.resolve("sub"));
        JobSpec.Origin changed = new Calls(temp)
                .directive("#SBATCH -D sub --export=NEW=2")
                .spec()
                .origin();
        assertThat(changed.directory()).isEqualTo(sub.toRealPath());
        assertThat(changed.environment())
                .containsEntry("NEW", "2")
                .containsKey("PATH")
                .doesNotContainKey("OLD");
        assertThat(new Calls(temp)
                        .directive("#SBATCH --export=ALL,NEW=2")
                        .spec()
                        .origin()
                        .environment())
                .containsKeys("NEW", "OLD");
    }

    @Test
    void whatNamesASiteIsIgnoredWithOneNotice() {
        assertThat(new Calls(temp)
                        .directive(
                                "#SBATCH -p short -A x12\n#SBATCH --qos=low --mail-type=END --mail-user=a@example.org --gres=gpu:0")
                        .notices())
                .containsExactly(
                        "ignoring what means nothing in a pool: --partition, --account, --qos, --mail-type, --mail-user");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            '#SBATCH --gres=fpga:1'       | 125 | --gres=fpga:1 cannot be met
            '#SBATCH -G a100:2'           | 125 | the GPUs a100:2 cannot be asked for
            '#SBATCH --begin=25:00'       | 2   | Invalid time specification
            '#SBATCH -m cyclic'           | 125 | --distribution=cyclic cannot be met
            '#SBATCH -d aftercorr:12'     | 125 | cannot wait for aftercorr:12
            '#SBATCH -d afterok:'         | 2   | names no job
            '#SBATCH --ntaks=4'           | 2   | did you mean --ntasks?
            '#SBATCH -ntasks=4'           | 2   | write --ntasks=4
            '#SBATCH --ntasks = 4'        | 2   | there is a space
            '#SBATCH --ntasks=four'       | 2   | is not a whole number
            '#SBATCH --time'              | 2   | lacks its value
            '#SBATCH --time=1.2.3'        | 2   | bad value for --time
            '#SBATCH -J my job'           | 2   | is neither an option nor its value
            '#SBATCH -J "my job'          | 2   | a quote is not closed
            '#SBATCH -o $HOME/out'        | 2   | write the path out
            '#SBATCH --signal=USR9'       | 2   | bad value for --signal
            '#SBATCH -a 1-1000001'        | 2   | at most 1000000 tasks
            '#SBTACH -n 4'                | 2   | exactly #SBATCH
            '#sbatch -n 4'                | 2   | exactly #SBATCH
            ' #SBATCH -n 4'               | 2   | at the very start
            '#POTLUCK --network sideways' | 2   | sideways
            """)
    void aBadDirectiveIsRefusedWithItsLine(String line, int status, String words) {
        Failure failure = failureOf(() -> new Calls(temp).directive(line));
        assertThat(failure.status()).isEqualTo(status);
        assertThat(failure.render()).contains("job.sh, line 2", words);
    }

    @ParameterizedTest
    @CsvSource({
        "'# SBATCH -n 4', has a space after its #",
        "'ls\u00a0-l', has a no-break space",
        "'#PBS -l nodes=2', for another batch system",
        "'set -e\n#SBATCH -n 4', comes after the first command"
    })
    void whatLooksRightButIsNotFollowedIsPointedOut(String lines, String words) {
        JobCall call = new Calls(temp).directive(lines);
        assertThat(call.spec().size().ranks()).isEqualTo(new JobSpec.Ranks(1, 1));
        assertThat(call.notices()).singleElement().asString().contains(words);
    }

    static Stream<String> asPeopleSaveIt() {
        return Stream.of(
                CLEAN.replace("\n", "\r\n"),
                CLEAN.replace("\n", "\r"),
                "\ufeff" + CLEAN,
                CLEAN.replace("--", "\u2013"),
                CLEAN.replace("-", "\u2212"),
                CLEAN.replace("\"my job\"", "\u201cmy job\u201d"),
                CLEAN.replace("#SBATCH ", "#SBATCH\u00a0"),
                CLEAN.replace("#SBATCH ", "#SBATCH\t "),
                CLEAN.replace("#!/bin/sh", "#! /usr/bin/env sh "));
    }

    @ParameterizedTest
    @MethodSource("asPeopleSaveIt")
    void aScriptAsPeopleSaveItMeansTheSame(String text) throws IOException {
        JobCall call = new Calls(temp).batch(text);
        assertThat(call.spec().size().ranks()).isEqualTo(new JobSpec.Ranks(4, 4));
        assertThat(call.spec().streams().name()).isEqualTo("my job");
        assertThat(call.spec().times().limit()).hasHours(26);
        assertThat(call.spec().task().script().text())
                .startsWith("#!")
                .endsWith("\nsrun ./prog\n")
                .doesNotContain("\r");
    }

    @Test
    void whatNoShellCouldRunIsRefusedWithItsCause() {
        Calls calls = new Calls(temp);
        assertThat(failureOf(() -> calls.batch("#SBATCH -n 2\nhostname\n")).problem())
                .isEqualTo("job.sh, line 1: it does not begin with #!");
        assertThat(failureOf(() -> calls.batch("")).problem()).contains("the script is empty");
        assertThat(failureOf(() -> calls.batch("#!/bin/bsah\n")).problem())
                .isEqualTo("job.sh, line 1: there is no /bin/bsah");
        assertThat(failureOf(() -> calls.batch("", CLEAN.getBytes(UTF_16))).problem())
                .contains("UTF-16");
        assertThat(failureOf(() -> calls.batch("", CLEAN.getBytes(UTF_16LE))).problem())
                .contains("UTF-16");
        assertThat(failureOf(() -> calls.typed(Invocation.Verb.BATCH, "/bin/true"))
                        .remedy())
                .contains("potluck run --detach");
    }
}
