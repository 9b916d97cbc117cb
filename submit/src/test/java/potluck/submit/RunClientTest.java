package potluck.submit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.EOFException;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import potluck.platform.RawPaths;
import potluck.platform.host.Commands;
import potluck.platform.state.Home;
import potluck.protocol.Frame;
import potluck.protocol.FrameStream;
import potluck.protocol.local.Invocation;
import potluck.protocol.local.LocalSocket;

/** The installed commands and the native client, with this test in the part of the agent. */
@Timeout(60)
class RunClientTest {
    private static final Path SCRIPTS = Path.of("src/main/dist").toAbsolutePath();

    @TempDir
    Path temp;

    private final Map<String, String> environment = new HashMap<>();
    private ServerSocketChannel server;
    private Process client;
    private LocalSocket connection;
    private FrameStream frames;

    /** Java fails unless a test asks for it, so the others show that none is started. */
    @BeforeEach
    void install() throws IOException {
        Path installation = temp.resolve("lib/potluck");
        Files.createDirectories(installation.resolve("libexec"));
        Commands.run("cp", "-R", SCRIPTS.resolve("bin").toString(), installation.toString());
        String program = System.getProperty("potluck.client", Home.installation() + "/libexec/potluck-native");
        Commands.run(
                "cp", program, installation.resolve("libexec/potluck-native").toString());
        Files.writeString(installation.resolve("libexec/java"), """
                potluck_java() {
                  shift
                  exec "${TEST_JAVA:?}" -XX:TieredStopAtLevel=1 "$@"
                }
                """);
        Path bin = Files.createDirectory(temp.resolve("bin"));
        for (String name : List.of("potluck", "mpi_submit"))
            Files.createSymbolicLink(bin.resolve(name), Path.of("../lib/potluck/bin", name));
        environment.put("PATH", bin + ":/usr/bin:/bin");
        environment.put("HOME", temp.resolve("é😀").toString());
        environment.put("POTLUCK_RUNTIME_DIR", temp.resolve("run").toString());
    }

    @AfterEach
    void stop() throws IOException {
        if (client != null) client.destroyForcibly();
        if (connection != null) connection.close();
        if (server != null) server.close();
    }

    private void allowJava() {
        environment.put("TEST_JAVA", System.getProperty("java.home") + "/bin/java");
        environment.put("CLASSPATH", System.getProperty("java.class.path"));
        environment.put("LC_ALL", "C.UTF-8");
    }

    private void start(String line) throws IOException {
        ProcessBuilder builder = new ProcessBuilder("/bin/bash", "-c", line).directory(temp.toFile());
        builder.environment().clear();
        builder.environment().putAll(environment);
        client = builder.start();
    }

    private Invocation submit(String line) throws IOException {
        Home home = new Home(environment);
        Files.createDirectories(home.stateDir());
        home.makeRuntimeDir();
        server = ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(UnixDomainSocketAddress.of(home.socket()));
        start(line);
        while (true) {
            connection = new LocalSocket(server.accept());
            frames = connection.frames();
            assertThat(expect(LocalSocket.VERSION).text()).isEqualTo(LocalSocket.CURRENT_VERSION);
            try {
                Invocation invocation = Invocation.parse(expect(LocalSocket.RUN).payload());
                frames.write(LocalSocket.VERSION, LocalSocket.CURRENT_VERSION);
                return invocation;
            } catch (EOFException e) {
                // That was Java, seeing whether an agent runs.
                connection.close();
            }
        }
    }

    /** Returns once the client relays, and so handles signals. */
    private void submitAndAwaitRelay(String line) throws IOException {
        submit(line);
        frames.write(LocalSocket.STDOUT, "x");
        assertThat(client.getInputStream().read()).isEqualTo('x');
    }

    private Frame expect(char kind) throws IOException {
        Frame frame = frames.read();
        assertThat(frame.kind()).isEqualTo(kind);
        return frame;
    }

    private void signal(String name) {
        Commands.run("bash", "-c", "kill -" + name + " " + client.pid());
    }

    private void assertEnds(int status, String stdout, String stderr) throws Exception {
        assertThat(new String(client.getInputStream().readAllBytes(), UTF_8)).contains(stdout);
        String complaint = new String(client.getErrorStream().readAllBytes(), UTF_8);
        if (stderr.isEmpty()) assertThat(complaint).isEmpty();
        assertThat(complaint).contains(stderr);
        assertThat(client.waitFor()).isEqualTo(status);
    }

    @Test
    void theAgentGetsTheCallersOwnBytes() throws Exception {
        Invocation invocation = submit("mkdir $'caf\\351'; cd $'caf\\351'; umask 027; ulimit -s 2048;"
                + " LC_ALL=POSIX self=mine ODD=$'\\377' exec potluck run -n 1 $'\\376' ''");
        assertThat(invocation.arguments()).containsExactly("-n", "1", "\udcfe", "");
        assertThat(invocation.directory()).isEqualTo(RawPaths.resolve(temp.toRealPath(), "caf\udce9"));
        assertThat(invocation.environment())
                .containsAllEntriesOf(Map.of("LC_ALL", "POSIX", "self", "mine", "ODD", "\udcff"));
        assertThat(invocation.umask()).isEqualTo(027);
        assertThat(invocation.stackBytes()).isEqualTo(2 << 20);
        assertThat(invocation.terminal()).isFalse();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "PATH=$PWD/bin potluck run x",
                "PATH=$PWD/bin mpi_submit x",
                "PATH=$PWD/lib/potluck/bin mpi_submit x",
                "ln -s bin/mpi_submit alias; ./alias x",
                "ln -s bin/potluck alias; sh alias run x"
            })
    void anyWayOfCallingItReachesTheAgent(String line) throws Exception {
        environment.put("POTLUCK_HOME", Files.createSymbolicLink(temp.resolve("link"), temp) + "/own/");
        assertThat(submit(line).arguments()).containsExactly("x");
        frames.write(LocalSocket.STDOUT, "out");
        frames.write('?', "from a newer agent");
        frames.write(LocalSocket.STDERR, "err");
        frames.write(LocalSocket.EXIT, "7");
        assertEnds(7, "out", "err");
    }

    @Test
    void stdinIsReadOnlyOnDemand() throws Exception {
        Files.writeString(temp.resolve("input"), "a".repeat(1 << 16) + "left");
        submit("{ potluck run x; cat; } <input");
        frames.write(LocalSocket.WANT_STDIN);
        assertThat(expect(LocalSocket.STDIN).payload()).hasSize(1 << 16);
        frames.write(LocalSocket.EXIT, "0");
        assertEnds(0, "left", "");
    }

    @Test
    void aClosedStdinIsAnEmptyOne() throws Exception {
        submit("potluck run x <&-");
        frames.write(LocalSocket.WANT_STDIN);
        assertThat(expect(LocalSocket.STDIN).payload()).isEmpty();
    }

    @Test
    void inTheBackgroundOfATerminalItKeepsPrintingAndReadsOnceInFront() throws Exception {
        Files.writeString(temp.resolve("session"), "set -m; potluck run x & read word; fg");
        assertThat(submit("exec script -qec 'bash session' /dev/null").terminal())
                .isTrue();
        frames.write(LocalSocket.WANT_STDIN);
        frames.write(LocalSocket.STDOUT, "x");
        assertThat(client.getInputStream().read()).isEqualTo('x');
        client.getOutputStream().write("for the shell\nfor the job\n".getBytes(UTF_8));
        client.getOutputStream().flush();
        assertThat(expect(LocalSocket.STDIN).text()).isEqualTo("for the job\n");
    }

    @Test
    void aClosedStdoutEndsTheJobQuietly() throws Exception {
        submit("exec potluck run x");
        client.getInputStream().close();
        frames.write(LocalSocket.STDOUT, "out");
        expect(LocalSocket.STDOUT_CLOSED);
        frames.write(LocalSocket.EXIT, "141");
        assertThat(client.getErrorStream().readAllBytes()).isEmpty();
        assertThat(client.waitFor()).isEqualTo(141);
    }

    @Test
    void aFailedWriteEndsTheJobAndSaysSo() throws Exception {
        submit("potluck run x >/dev/full");
        frames.write(LocalSocket.STDOUT, "out");
        expect(LocalSocket.STDOUT_CLOSED);
        frames.write(LocalSocket.EXIT, "141");
        assertEnds(125, "", "potluck: cannot write the job's output, so the job was ended\n  cause:  No space");
    }

    @Test
    void signalsGoToTheAgentUnlessTheCallerIgnoresThem() throws Exception {
        submitAndAwaitRelay("trap '' HUP; exec potluck run x");
        signal("HUP");
        signal("USR1");
        assertThat(expect(LocalSocket.SIGNAL).text()).isEqualTo("10");
        signal("USR2");
        assertThat(expect(LocalSocket.SIGNAL).text()).isEqualTo("12");
        signal("TERM");
        expect(LocalSocket.INTERRUPT);
        frames.write(LocalSocket.STDOUT, "last words");
        frames.write(LocalSocket.EXIT, "130");
        assertEnds(130, "last words", "");
    }

    @Test
    void anInterruptEndsItThoughNobodyReadsItsOutput() throws Exception {
        submitAndAwaitRelay("exec potluck run x");
        frames.write(LocalSocket.STDOUT, new byte[1 << 20]);
        signal("TERM");
        expect(LocalSocket.INTERRUPT);
        assertThat(client.waitFor(10, TimeUnit.SECONDS)).isTrue();
        assertThat(client.exitValue()).isEqualTo(130);
    }

    @Test
    void javaExplainsALostAgent() throws Exception {
        allowJava();
        submit("potluck run -n 1 x");
        connection.close();
        assertEnds(75, "", "potluck: lost the agent on this machine");
    }

    @Test
    void javaGivesTheHelpThatTheAgentAsksFor() throws Exception {
        allowJava();
        submit("mpi_submit --help");
        frames.write(LocalSocket.EXPLAIN_USAGE);
        assertEnds(0, "--ranks-per-node", "");
    }

    @Test
    void withNoAgentJavaSaysWhatIsWrong() throws Exception {
        allowJava();
        start("potluck run -n 1 x");
        assertEnds(125, "", "potluck: this machine is in no pool");
        start("potluck run --nonsense x");
        assertEnds(2, "", "--nonsense");
    }

    @Test
    void javaFindsTheAgentWhereTheClientCannot() throws Exception {
        allowJava();
        environment.put("POTLUCK_HOME", temp + "/none/../own");
        assertThat(submit("potluck run -n 1 x").arguments()).containsExactly("-n", "1", "x");
        frames.write(LocalSocket.EXIT, "3");
        assertEnds(3, "", "");
    }
}
