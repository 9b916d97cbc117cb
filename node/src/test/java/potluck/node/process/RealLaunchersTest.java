package potluck.node.process;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static potluck.node.process.TestStep.command;
import static potluck.node.process.TestStep.script;
import static potluck.node.process.TestStep.soon;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import potluck.core.Ending;
import potluck.core.WaitStatus;
import potluck.protocol.process.ProcessSpec;

/** Debian's launchers with the wrapper and the stub. The end-to-end tests have the other MPIs. */
@Timeout(value = 90, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class RealLaunchersTest {
    @TempDir
    Path temp;

    @ParameterizedTest
    @CsvSource({
        "mpiexec.mpich -launcher rsh -launcher-exec STUB -genvnone -localhost 127.0.0.1 -hosts 127.0.0.1:1+127.0.0.2:1",
        "mpiexec.openmpi --mca plm_rsh_agent STUB --leave-session-attached -H 127.0.0.1:1+127.0.0.2:1",
    })
    void aDaemonInASandboxFindsTheWrapperOfItsOwnHost(String line) throws Exception {
        try (TestSupervisors agent = new TestSupervisors(temp, NativeProgram.installedFile())) {
            TestStep here = agent.open(0, 1, command("echo", "here"));
            TestStep there = agent.open(1, 1, command("uname", "-n"));
            String stub = here.processes.offerStub(List.of("127.0.0.2"), false).toString();
            String[] words = (line.replace('+', ',').replace("STUB", stub) + " -wdir / -n 2 potluck-rank").split(" ");
            CompletableFuture<Ending> launcher = here.start(
                    command(words).environment(LauncherSettings.ON_LOOPBACK).build());

            TestStep.StubCall call = here.stubCalls.poll(20, SECONDS);
            assertThat(call).as(() -> String.valueOf(launcher.getNow(null))).isNotNull();
            ProcessSpec daemon = script(call.line().replace(stub, "/bin/false"))
                    .environment(LauncherSettings.ON_LOOPBACK)
                    .build();
            Path scratch = Files.createDirectory(temp.resolve("tmp"));
            Ending ending = there.run(new Sandbox(List.of())
                    .wrap(
                            daemon,
                            List.of(),
                            new Sandbox.View(
                                    List.of(new Sandbox.Bind(scratch, "/tmp", true)),
                                    Map.of("/var/tmp", "/tmp"),
                                    false),
                            TestStep.GUEST,
                            there.directory,
                            JobGpus.NONE));
            here.processes.answerCall(here.lastCall, ending.status().shellStatus(), "");

            assertThat(there.statuses).as(ending.words()).isEqualTo(Map.of(1, WaitStatus.SUCCESS));
            assertThat(there.stdout(1)).isEqualTo("guest\n");
            assertThat(launcher.get(20, SECONDS).status()).isEqualTo(WaitStatus.SUCCESS);
            assertThat(here.statuses).isEqualTo(Map.of(0, WaitStatus.SUCCESS));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"mpiexec.mpich", "mpiexec.openmpi"})
    void aRankHasItsGraceThoughAnotherHasDiedOfIt(String mpiexec) throws Exception {
        try (TestSupervisors agent = new TestSupervisors(temp, NativeProgram.installedFile())) {
            TestStep step = agent.open(
                    0,
                    2,
                    script(
                            "[ $POTLUCK_RANK = 0 ] || trap 'sleep 1; echo saved; exit' TERM; sleep 100 & echo ready; wait"));
            var unused = step.start(command(mpiexec, "-n", "2", "potluck-rank")
                    .environment(LauncherSettings.ON_LOOPBACK)
                    .environment(List.of(ProcessSpec.Variable.set("OMPI_MCA_odls_base_sigkill_timeout", "0")))
                    .build());
            soon(() -> assertThat(step.stdout(0) + step.stdout(1)).isEqualTo("ready\nready\n"));
            step.processes.stop(Duration.ofSeconds(30));
            step.processes.drain();
            assertThat(step.stdout(1)).isEqualTo("ready\nsaved\n");
            assertThat(step.statuses.get(0)).isEqualTo(WaitStatus.killedBy(15));
        }
    }
}
