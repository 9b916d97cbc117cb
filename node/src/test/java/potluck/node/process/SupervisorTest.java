package potluck.node.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static potluck.node.process.TestStep.command;
import static potluck.node.process.TestStep.direct;
import static potluck.node.process.TestStep.script;
import static potluck.node.process.TestStep.soon;

import java.io.FileOutputStream;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import potluck.core.Ending;
import potluck.core.WaitStatus;
import potluck.platform.host.Commands;
import potluck.platform.host.ProcessTree;
import potluck.platform.host.Processes;
import potluck.protocol.process.NativeMessage;
import potluck.protocol.process.ProcessSpec;
import potluck.protocol.process.ProcessSpec.Edit;
import potluck.protocol.process.ProcessSpec.Limit;
import potluck.protocol.process.ProcessSpec.Resource;
import potluck.protocol.process.ProcessSpec.Variable;
import potluck.protocol.process.SpecEncoder;

/** The Java layer with the real program. {@code native/check} names other builds of it in {@code potluck.builds}. */
@ParameterizedClass
@MethodSource("builds")
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class SupervisorTest {
    private static final String DETACH_AND_WAIT = "(setsid sleep 100 &); echo ready; exec sleep 100";

    @Parameter
    Path program;

    @TempDir
    Path temp;

    private TestSupervisors agent;

    static Stream<Path> builds() {
        return Stream.of(System.getProperty(
                                "potluck.builds", NativeProgram.installedFile().toString())
                        .split(":"))
                .map(Path::of);
    }

    @BeforeEach
    void startAgent() throws IOException {
        agent = new TestSupervisors(temp, program);
    }

    @AfterEach
    void stopAgent() {
        agent.close();
    }

    private static void awaitReady(TestStep step, int ranks) {
        for (int rank = 0; rank < ranks; rank++) {
            int waitedFor = rank;
            soon(() -> assertThat(step.stdout(waitedFor)).contains("ready"));
        }
    }

    private TestStep startReady(int ranks, String script) throws IOException {
        TestStep step = agent.open(0, ranks, script(script));
        var unused = step.start(direct(0, ranks).build());
        awaitReady(step, ranks);
        return step;
    }

    private static void assertAllDie(List<Long> processes) {
        assertThat(processes).isNotEmpty();
        soon(() -> assertThat(processes).noneMatch(Processes::isAlive));
    }

    private static ProcessHandle supervisorOf(TestStep step) {
        List<Long> job = step.processes.processes(new ProcessTree());
        return ProcessHandle.of(Processes.parent(job.get(0))).orElseThrow();
    }

    @Test
    void eachRankHasItsOwnStreamsAndItsTrueStatus() throws Exception {
        TestStep step = agent.open(
                4,
                3,
                script(
                                "echo out $POTLUCK_RANK; printf err >&2; case $POTLUCK_RANK in 5) exit 139;; 6) kill -SEGV $$;; esac")
                        .limits(List.of(new Limit(Resource.CORE_BYTES, 0, true))));
        assertThat(step.run(direct(4, 3).build()).status()).isEqualTo(WaitStatus.exited(139));
        assertThat(step.statuses)
                .isEqualTo(Map.of(4, WaitStatus.SUCCESS, 5, WaitStatus.exited(139), 6, WaitStatus.killedBy(11)));
        assertThat(step.startedRanks).containsExactlyInAnyOrder(4, 5, 6);
        assertThat(step.stdout(5)).isEqualTo("out 5\n");
        assertThat(step.stderr(6)).isEqualTo("err");
    }

    @Test
    void argumentsAndVariablesAreBytes() throws Exception {
        String odd = "a\udcff \n'é";
        TestStep step = agent.run(command("sh", "-c", "printf '%s|' \"$@\" \"$ODD\"", "sh", odd, "")
                .environment(List.of(Variable.set("ODD", odd))));
        assertThat(step.stdout(0)).isEqualTo(odd + "||" + odd + "|");
    }

    @Test
    void theEnvironmentIsTheLaunchersWithTheEditsInOrder() throws Exception {
        List<Variable> edits = List.of(
                new Variable(Edit.DEFAULT, "KEPT", "no"),
                new Variable(Edit.DEFAULT, "NEW", "b"),
                new Variable(Edit.PREPEND, "NEW", "a"),
                new Variable(Edit.APPEND, "NEW", "c"),
                new Variable(Edit.APPEND, "ALONE", "x"),
                new Variable(Edit.UNSET, "GONE", ""));
        TestStep step = agent.open(
                0, 1, ProcessSpec.of(List.of("env")).environment(edits).directory("/usr"));
        step.run(direct(0, 1)
                .environment(List.of(
                        Variable.set("KEPT", "yes"), Variable.set("GONE", "1"), Variable.set("PATH", "/usr/bin")))
                .build());
        assertThat(step.stdout(0)
                        .lines()
                        .map(line -> line.replaceFirst("^(POTLUCK_SUPERVISOR|POTLUCK_FINISHED)=/.+", "$1")))
                .containsExactlyInAnyOrder(
                        "POTLUCK_SUPERVISOR",
                        "POTLUCK_FINISHED",
                        "KEPT=yes",
                        "NEW=a:b:c",
                        "ALONE=x",
                        "PATH=/usr/bin",
                        "PWD=/usr",
                        "POTLUCK_RANK=0");
    }

    @Test
    void theRestOfASpecIsApplied() throws Exception {
        Path group = Files.createDirectory(temp.resolve("group"));
        Files.createFile(group.resolve("cgroup.procs"));
        int niceness = Integer.parseInt(Commands.run("nice").output());
        String processor = Files.readString(Path.of("/proc/self/status"))
                .replaceFirst("(?s).*Cpus_allowed_list:\\s*(\\d+).*", "$1");
        TestStep step =
                agent.run(script("pwd; umask; ulimit -s; nice; uname -n; grep Cpus_allowed_list /proc/$$/status")
                        .directory("/usr")
                        .umask(027)
                        .limits(List.of(new Limit(Resource.STACK_BYTES, 1 << 20, false)))
                        .niceness(3)
                        .hostname("elsewhere")
                        .controlGroup(group.toString())
                        .processors(List.of(Integer.parseInt(processor))));
        assertThat(step.stdout(0).lines())
                .containsExactly(
                        "/usr",
                        "0027",
                        "1024",
                        Integer.toString(Math.min(19, niceness + 3)),
                        "elsewhere",
                        "Cpus_allowed_list:\t" + processor);
        assertThat(group.resolve("cgroup.procs")).hasContent("0");
    }

    @Test
    void aLimitIsCutToTheHardOne() throws Exception {
        TestStep step = agent.open(
                0,
                1,
                command("grep", "-E", "processes|open files", "/proc/self/limits")
                        .limits(List.of(
                                new Limit(Resource.PROCESSES, 4096, true),
                                new Limit(Resource.OPEN_FILES, Limit.UNLIMITED, false))));
        step.run(direct(0, 1)
                .limits(List.of(new Limit(Resource.PROCESSES, 4000, true), new Limit(Resource.OPEN_FILES, 99, true)))
                .build());
        assertThat(step.stdout(0)).containsPattern("processes +4000 +4000 ").containsPattern("files +99 +99 ");
    }

    @Test
    void aRankStartsWithPlainSignalsAndOnlyTheLaunchersDescriptors() throws Exception {
        TestStep signals = agent.run(command("grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"));
        assertThat(signals.stdout(0)).matches("SigBlk:\t0+\nSigIgn:\t0+\n");
        TestStep step = agent.open(3, 1, script("ls /proc/$$/fd"));
        step.run(script("PMI_RANK=3 potluck-rank 9</dev/null").build());
        assertThat(step.stdout(3).lines()).containsExactly("0", "1", "2", "9");
    }

    @Test
    void aProgramThatCannotStartSaysWhy() throws Exception {
        TestStep missing = agent.run(command("no-such-program"));
        assertThat(missing.statuses).containsEntry(0, WaitStatus.exited(127));
        assertThat(missing.stderr(0)).startsWith("potluck: cannot run no-such-program: ");
        assertThat(agent.run(command("/dev/null")).statuses).containsEntry(0, WaitStatus.exited(126));
        TestStep lost = agent.run(command("true").directory("/no/where"));
        assertThat(lost.statuses).containsEntry(0, WaitStatus.exited(125));
        assertThat(lost.stderr(0)).contains("/no/where");
    }

    @Test
    void aScriptWithoutAnInterpreterRunsUnderTheShell() throws Exception {
        Path file = Files.writeString(temp.resolve("plain"), "echo $1");
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwx------"));
        assertThat(agent.run(command(file.toString(), "hello")).stdout(0)).isEqualTo("hello\n");
    }

    @Test
    void aRankTooManyIsRefused() throws Exception {
        Ending ending = agent.open(0, 1, command("true")).run(direct(0, 2).build());
        assertThat(ending)
                .isEqualTo(new Ending(
                        WaitStatus.exited(125), "mpiexec put more ranks on this host than the job has slots here"));
    }

    @Test
    void onlyRankZeroHasInput() throws Exception {
        TestStep step = agent.open(0, 2, command("wc", "-c"));
        CompletableFuture<Ending> ending = step.start(direct(0, 2).build());
        step.processes.feed(new byte[300_000]);
        step.processes.feed(new byte[0]);
        ending.get(20, SECONDS);
        step.finish();
        assertThat(List.of(step.stdout(0), step.stdout(1))).containsExactly("300000\n", "0\n");
    }

    @Test
    void feedingARankThatDoesNotReadFailsWhenItEnds() throws Exception {
        TestStep step = startReady(1, "echo ready; exec sleep 100");
        CompletableFuture<?> feeding = agent.scheduler.call(() -> {
            step.processes.feed(new byte[300_000]);
            return true;
        });
        step.processes.signal(15);
        assertThatThrownBy(() -> feeding.get(20, SECONDS)).hasCauseInstanceOf(IOException.class);
    }

    @Test
    void aLineWrittenInPartsComesWholeAndAPromptComesAnyway() throws Exception {
        TestStep step = startReady(1, "printf 'one '; printf 'line\\n'; printf ready; exec sleep 100");
        assertThat(step.pieces).containsExactly("one line\n", "ready");
    }

    @Test
    void aRankThatSignalsItsGroupEndsOnlyItself() throws Exception {
        TestStep step = agent.open(0, 1, script("kill -- 0"));
        assertThat(step.run(direct(0, 1).build()).status()).isEqualTo(WaitStatus.exited(143));
        assertThat(step.statuses).containsEntry(0, WaitStatus.killedBy(15));
    }

    @ParameterizedTest
    @ValueSource(strings = {"TERM", "KILL"})
    void aLauncherEndsARankThroughItsWrapperAndThatIsNoFailureOfTheRank(String signal) throws Exception {
        TestStep step = agent.open(0, 1, script("echo $$ ready; kill -" + signal + " $PPID; exec sleep 100"));
        step.start(direct(0, 1).build()).get(20, SECONDS);
        awaitReady(step, 1);
        assertAllDie(List.of(Long.parseLong(step.stdout(0).split(" ", 2)[0])));
        assertThat(step.statuses).isEmpty();
    }

    @Test
    void stopKillsDetachedProcessesToo() throws Exception {
        TestStep step = startReady(2, DETACH_AND_WAIT);
        List<Long> job = step.processes.processes(new ProcessTree());
        assertThat(job).hasSize(7);
        assertThat(step.processes.wasStopped()).isFalse();
        step.processes.stop(Duration.ZERO);
        assertThat(job).noneMatch(Processes::isAlive);
        assertThat(step.processes.wasStopped()).isTrue();
        assertThatThrownBy(() -> step.start(command("true").build())).isInstanceOf(IOException.class);
    }

    @Test
    void blockedOutputHoldsTheRankBackButNoSignalReportOrStop() throws Exception {
        TestStep step = agent.open(0, 1, script("head -c 3000000 /dev/zero; exit 1"));
        step.outputGate.acquire();
        CompletableFuture<Ending> ending = step.start(direct(0, 1).build());
        soon(() -> assertThat(step.outputGate.hasQueuedThreads()).isTrue());
        assertThatThrownBy(() -> ending.get(300, MILLISECONDS)).isInstanceOf(TimeoutException.class);
        step.processes.signal(10);
        ending.get(20, SECONDS);
        assertThat(step.statuses).containsEntry(0, WaitStatus.killedBy(10));
        step.processes.stop(Duration.ZERO);
        step.outputGate.release();
        step.processes.drain();
        assertThat(step.stdout(0).length()).isBetween(1 << 16, 1 << 20);
    }

    @Test
    void muchOutputComesWhole() throws Exception {
        String numbers = agent.run(command("seq", "500000")).stdout(0);
        assertThat(numbers.equals(Commands.run("seq", "500000").output() + "\n"))
                .isTrue();
    }

    @Test
    void aPipeThatAnOutsiderHoldsDoesNotBlockTheEnd() throws Exception {
        TestStep step = startReady(1, "echo $$ ready; exec sleep 100");
        try (var held = new FileOutputStream("/proc/" + step.stdout(0).split(" ", 2)[0] + "/fd/1")) {
            held.write("last".getBytes(UTF_8));
            step.finish();
        }
        assertThat(step.stdout(0)).endsWith("last");
    }

    @Test
    void graceIsTheRanksOwnEvenIfTheirWrappersAreKilled() throws Exception {
        String save = "kill -KILL $PPID; sleep 0.3; echo saved; exit";
        TestStep step =
                startReady(2, "[ $POTLUCK_RANK = 0 ] || trap '" + save + "' TERM; sleep 100 & echo ready; wait");
        long start = agent.scheduler.millis();
        step.processes.stop(Duration.ofSeconds(30));
        assertThat(agent.scheduler.millis() - start).isLessThan(15_000);
        step.processes.drain();
        assertThat(step.stdout(1)).endsWith("saved\n");
        assertThat(step.statuses).containsEntry(0, WaitStatus.killedBy(15));
    }

    @Test
    void aRankThatIgnoresItsGraceIsKilledAfterIt() throws Exception {
        TestStep step = startReady(1, "trap '' TERM; echo ready; exec sleep 100");
        List<Long> job = step.processes.processes(new ProcessTree());
        long start = agent.scheduler.millis();
        step.processes.stop(Duration.ofMillis(300));
        assertThat(agent.scheduler.millis() - start).isBetween(280L, 10_000L);
        assertThat(job).noneMatch(Processes::isAlive);
    }

    @Test
    void aStalledAgentLosesItsJobEvenWithOutputBlocked() throws Exception {
        try (TestSupervisors stalling = new TestSupervisors(temp.resolve("other"), program, Duration.ofSeconds(1))) {
            TestStep step = stalling.open(0, 1, command("yes"));
            step.outputGate.acquire();
            CompletableFuture<Ending> ending = step.start(direct(0, 1).build());
            assertThatThrownBy(() -> ending.get(1500, MILLISECONDS)).isInstanceOf(TimeoutException.class);
            List<Long> job = step.processes.processes(new ProcessTree());
            stalling.loopIsStuck = true;
            ending.get(20, SECONDS);
            assertAllDie(job);
            assertThat(step.processes.wasStopped()).isTrue();
            assertThat(stalling.stalls).hasValue(1);
        }
    }

    @Test
    void theJobDiesWithItsAgent() throws Exception {
        Process supervisor = new ProcessBuilder(program.toString(), "supervise", temp.toString()).start();
        byte[] spec = SpecEncoder.encode(script(DETACH_AND_WAIT).build());
        supervisor.getOutputStream().write(new NativeMessage(NativeMessage.START, 0, 0, spec).encode());
        supervisor.getOutputStream().flush();
        assertThat(supervisor.getInputStream().read()).isEqualTo(NativeMessage.WORDS);
        List<Long> job = supervisor.descendants().map(ProcessHandle::pid).toList();
        supervisor.getOutputStream().close();
        assertAllDie(job);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theJobDiesWithItsSupervisorOrItsGuardian(boolean guardian) throws Exception {
        TestStep step = agent.open(0, 1, script(DETACH_AND_WAIT));
        CompletableFuture<Ending> ending = step.start(direct(0, 1).build());
        awaitReady(step, 1);
        List<Long> job = step.processes.processes(new ProcessTree());
        ProcessHandle supervisor = supervisorOf(step);
        (guardian ? supervisor.parent().orElseThrow() : supervisor).destroyForcibly();
        assertThat(ending.get(20, SECONDS))
                .isEqualTo(new Ending(WaitStatus.killedBy(9), "the job's supervisor was killed"));
        assertThat(step.statuses).containsEntry(0, WaitStatus.killedBy(9));
        assertAllDie(job);
    }

    @Test
    void theSupervisorIgnoresOtherSignals() throws Exception {
        TestStep step = startReady(1, "trap 'echo got it' USR2; sleep 100 & echo ready; wait");
        ProcessHandle supervisor = supervisorOf(step);
        String both = supervisor.pid() + " " + supervisor.parent().orElseThrow().pid();
        assertThat(Commands.run("sh", "-c", "for s in TERM INT HUP USR1; do kill -$s " + both + "; done")
                        .status())
                .isZero();
        step.processes.signal(12);
        soon(() -> assertThat(step.stdout(0)).contains("got it"));
    }

    @Test
    void theStubLivesUntilItIsReleased() throws Exception {
        TestStep step = agent.open(0, 0, command("true"));
        String stub = step.processes.offerStub(List.of("birch"), false).toString();
        assertThat(step.start(command(stub, "cedar", "x").build()).get(20, SECONDS))
                .isEqualTo(new Ending(WaitStatus.exited(255), "potluck: this job has no slots on cedar"));
        String word = "w".repeat(100_000);
        CompletableFuture<Ending> ending =
                step.start(command(stub, "-x", "-q", "birch", "a 'b'", word).build());
        assertThat(step.stubCalls.poll(20, SECONDS)).isEqualTo(new TestStep.StubCall("birch", "a 'b' " + word));
        assertThat(ending).isNotDone();
        step.processes.answerCall(step.lastCall, 7, "");
        assertThat(ending.get(20, SECONDS).status()).isEqualTo(WaitStatus.exited(7));
    }

    @Test
    void nonsenseOnTheSocketEndsOnlyItsConnection() throws Exception {
        TestStep step = startReady(1, "echo ready; exec cat");
        Path socket = Files.createSymbolicLink(temp.resolve("s"), step.directory.resolve("socket"));
        for (byte[] nonsense : List.of(
                new byte[] {'c', -1, -1, -1, -1},
                new byte[] {'c', 0, 0, 0, 0},
                new NativeMessage('e', 0, 0).encode(),
                new NativeMessage('h', 0, 0).encode())) {
            try (SocketChannel connection = SocketChannel.open(UnixDomainSocketAddress.of(socket))) {
                connection.write(ByteBuffer.wrap(nonsense));
                assertThat(connection.read(ByteBuffer.allocate(1))).isEqualTo(-1);
            }
        }
        assertThat(step.start(direct(0, 1).build()).get(20, SECONDS).words()).contains("more ranks");
        step.processes.feed(new byte[0]);
        soon(() -> assertThat(step.statuses).isEqualTo(Map.of(0, WaitStatus.SUCCESS)));
    }

    @Test
    void anAgentKeepsItsOwnProgramWhenTheInstallationIsReplaced() throws Exception {
        Path installed = Files.copy(program, temp.resolve("potluck-native"), StandardCopyOption.COPY_ATTRIBUTES);
        try (TestSupervisors old = new TestSupervisors(temp.resolve("other"), installed)) {
            Files.delete(installed);
            Files.copy(Path.of("/bin/false"), installed, StandardCopyOption.COPY_ATTRIBUTES);
            assertThat(old.run(command("echo", "still")).stdout(0)).isEqualTo("still\n");
        }
    }
}
