package potluck.agent;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import potluck.agent.control.LocalSocketFuzzer;
import potluck.agent.identity.InviteFuzzer;
import potluck.agent.membership.MessageFuzzer;
import potluck.agent.network.BeaconFuzzer;

/** Runs Jazzer on each parser, in a JVM of its own since it can fuzz only once in each. */
class FuzzTest {
    private static final boolean FULL = Boolean.getBoolean("potluck.full");
    private static final int RUNS = FULL ? 1_000_000 : 10_000;
    /** These rewrite classes of the JDK, which takes longer than a brief run does. */
    private static final String SLOW_SANITIZERS = Stream.of(
                    "RegexRoadblocks", "ServerSideRequestForgery", "OsCommandInjection", "FilePathTraversal")
            .map(name -> "com.code_intelligence.jazzer.sanitizers." + name)
            .collect(Collectors.joining(":"));

    static Stream<Object[]> targets() throws IOException {
        return Stream.of(
                new Object[] {InviteFuzzer.class, InviteFuzzer.seeds()},
                new Object[] {BeaconFuzzer.class, BeaconFuzzer.seeds()},
                new Object[] {MessageFuzzer.class, MessageFuzzer.seeds()},
                new Object[] {LocalSocketFuzzer.class, LocalSocketFuzzer.seeds()});
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("targets")
    void findsNothing(Class<?> target, List<byte[]> seeds, @TempDir Path temp)
            throws IOException, InterruptedException {
        Path corpus = Files.createDirectory(temp.resolve("corpus"));
        for (int i = 0; i < seeds.size(); i++) Files.write(corpus.resolve("seed-" + i), seeds.get(i));
        Path log = temp.resolve("log");
        Process jazzer = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:+UseSerialGC",
                        "-XX:TieredStopAtLevel=" + (FULL ? 4 : 1),
                        "-cp",
                        System.getProperty("java.class.path"),
                        "com.code_intelligence.jazzer.Jazzer",
                        "--target_class=" + target.getName(),
                        "--instrumentation_includes=potluck.**",
                        "--custom_hook_includes=potluck.**",
                        "--disabled_hooks=" + (FULL ? "" : SLOW_SANITIZERS),
                        "-seed=1",
                        "-runs=" + RUNS,
                        "-max_total_time=120",
                        corpus.toString())
                .directory(temp.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            assertThat(jazzer.waitFor(5, TimeUnit.MINUTES)).as("Jazzer ends").isTrue();
        } finally {
            jazzer.destroyForcibly();
        }
        // The output has the stack trace and the input that caused it.
        String output = Files.readString(log, ISO_8859_1);
        assertThat(jazzer.exitValue()).as(output).isZero();
        assertThat(output).containsPattern("INITED cov: \\d\\d").containsPattern("Done \\d{4,} runs");
    }
}
