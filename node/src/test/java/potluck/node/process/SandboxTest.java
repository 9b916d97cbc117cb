package potluck.node.process;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static potluck.node.process.TestStep.command;
import static potluck.node.process.TestStep.direct;
import static potluck.node.process.TestStep.script;
import static potluck.node.process.TestStep.soon;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import potluck.core.Ending;
import potluck.core.WaitStatus;
import potluck.platform.host.Commands;
import potluck.platform.host.ProcessTree;
import potluck.platform.host.Processes;
import potluck.platform.host.SystemFiles;
import potluck.protocol.process.ProcessSpec;
import potluck.protocol.process.ProcessSpec.Limit;
import potluck.protocol.process.ProcessSpec.Resource;
import potluck.protocol.process.ProcessSpec.Variable;

/** Needs bubblewrap, cc with -m32, gdb, and Debian's two MPIs. */
@Timeout(value = 90, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class SandboxTest {
    private static final Sandbox SANDBOX = new Sandbox(List.of());

    @TempDir
    Path temp;

    private Path work;
    private TestSupervisors agent;

    @BeforeEach
    void startAgent() throws IOException {
        assertThat(SANDBOX.problem()).isEmpty();
        work = Files.createDirectory(temp.resolve("work"));
        agent = new TestSupervisors(temp, NativeProgram.installedFile());
    }

    @AfterEach
    void stopAgent() {
        agent.close();
    }

    private ProcessSpec confined(TestStep step, ProcessSpec.Builder inner) throws IOException {
        List<Sandbox.Mount> mounts = List.of(new Sandbox.Mount("work", work, true));
        return SANDBOX.wrap(
                inner.build(),
                mounts,
                new Sandbox.View(
                        List.of(new Sandbox.Bind(Files.createTempDirectory(temp, "tmp"), "/tmp", true)),
                        Map.of("/var/tmp", "/tmp"),
                        false),
                TestStep.GUEST,
                step.directory,
                JobGpus.NONE);
    }

    private TestStep runInside(ProcessSpec.Builder rank) throws Exception {
        TestStep step = agent.open(0, 1, rank);
        assertThat(step.run(confined(step, direct(0, 1)))).isEqualTo(new Ending(WaitStatus.SUCCESS, ""));
        return step;
    }

    private String compile(String compiler, String option, String name) {
        Commands.Result result =
                Commands.run(compiler, option, "-o", work.resolve(name).toString(), "src/test/programs/" + name + ".c");
        assertThat(result.status()).as(result.output()).isZero();
        return Sandbox.ROOT + "/work/" + name;
    }

    @Test
    void aRankSeesOnlyItsOwnPlaceAndEvenTheFirstProcessIsFiltered() throws Exception {
        TestStep step = runInside(script(
                "uname -n; test -e " + temp + " || echo hidden; grep Seccomp: /proc/1/status; touch /potluck/work/f"));
        assertThat(step.stdout(0).lines()).containsExactly("guest", "hidden", "Seccomp:\t2");
        assertThat(work.resolve("f")).exists();
    }

    @Test
    void noCommandLineShowsAVariable() throws Exception {
        TestStep step = agent.open(0, 1, script("echo $SECRET; exec sleep 100"));
        var unused = step.start(confined(step, direct(0, 1).environment(List.of(Variable.set("SECRET", "swordfish")))));
        soon(() -> assertThat(step.stdout(0)).isEqualTo("swordfish\n"));
        assertThat(step.processes.processes(new ProcessTree()))
                .hasSize(5)
                .noneMatch(pid -> SystemFiles.read("/proc/" + pid + "/cmdline").contains("swordfish"));
    }

    @Test
    void aLowHardLimitOnProcessesIsNotRaised() throws Exception {
        TestStep step = agent.open(0, 1, command("grep", "processes", "/proc/self/limits"));
        ProcessSpec sandbox = confined(step, direct(0, 1).limits(List.of(new Limit(Resource.PROCESSES, 4096, true))));
        step.run(sandbox.toBuilder()
                .limits(List.of(new Limit(Resource.PROCESSES, 3000, true)))
                .build());
        assertThat(step.stdout(0)).containsPattern("processes +3000 +3000 ");
    }

    @Test
    void ranksHaveTheirGraceEvenIfTheDaemonExits() throws Exception {
        TestStep step = agent.open(
                0, 1, script("trap 'echo >/tmp/quit; sleep 0.5; echo saved; exit' TERM; sleep 100 & echo ready; wait"));
        var unused = step.start(confined(step, script("mkfifo /tmp/quit; potluck-ranks 0 1 & read word </tmp/quit")));
        soon(() -> assertThat(step.stdout(0)).contains("ready"));
        step.processes.stop(Duration.ofSeconds(30));
        step.processes.drain();
        assertThat(step.stdout(0)).endsWith("saved\n");
    }

    @Test
    void theSandboxFallsWhenSupervisorAndGuardianAreKilledTogether() throws Exception {
        TestStep step = agent.open(0, 1, script("(setsid sleep 100 &); echo ready; exec sleep 100"));
        CompletableFuture<Ending> ending = step.start(confined(step, direct(0, 1)));
        soon(() -> assertThat(step.stdout(0)).contains("ready"));
        List<Long> job = step.processes.processes(new ProcessTree());
        long supervisor = Processes.parent(job.get(0));
        String both = supervisor + " " + Processes.parent(supervisor);
        Commands.run("sh", "-c", "kill -STOP " + both + "; kill -KILL " + both);
        assertThat(ending.get(20, SECONDS).status()).isEqualTo(WaitStatus.killedBy(9));
        soon(() -> assertThat(job).noneMatch(Processes::isAlive));
    }

    @ParameterizedTest
    @ValueSource(strings = {"-m64", "-m32"})
    void theFilterDeniesWhatItShouldAndNoMore(String width) throws Exception {
        assertThat(runInside(command(compile("cc", width, "system-calls")))
                        .stdout(0)
                        .lines())
                .containsExactly(
                        "keyctl denied",
                        "bpf denied",
                        "io_uring_setup denied",
                        "userfaultfd denied",
                        "clone3 absent",
                        "TIOCSTI denied",
                        "other_ioctl other",
                        "process_vm_readv ok",
                        "personality ok",
                        "unshare_files ok",
                        "unshare_user denied");
    }

    @Test
    void gdbWorks() throws Exception {
        String program = compile("cc", "-g", "system-calls");
        TestStep step = runInside(command("gdb", "-batch", "-ex", "break show", "-ex", "run", program));
        assertThat(step.stdout(0)).contains("Breakpoint 1, show (name=");
        assertThat(step.stderr(0)).doesNotContain("randomization");
    }

    @ParameterizedTest
    @ValueSource(strings = {"openmpi", "mpich"})
    void ranksExchangeLargeMessagesThroughSharedMemory(String mpi) throws Exception {
        TestStep step = agent.open(0, 2, command(compile("mpicc." + mpi, "-O1", "exchange")));
        ProcessSpec.Builder launcher = command("mpiexec." + mpi, "-n", "2", JobProcesses.RANK_COMMAND.get(0))
                .environment(LauncherSettings.ON_LOOPBACK)
                .environment(List.of(
                        Variable.set("OMPI_MCA_btl", "self,vader"),
                        Variable.set("OMPI_MCA_btl_vader_single_copy_mechanism", "cma"),
                        Variable.set("UCX_TLS", "self,sm")));
        assertThat(step.run(confined(step, launcher))).isEqualTo(new Ending(WaitStatus.SUCCESS, ""));
        assertThat(List.of(step.stdout(0), step.stdout(1), step.stderr(0), step.stderr(1)))
                .containsExactly("42\n", "42\n", "", "");
    }
}
