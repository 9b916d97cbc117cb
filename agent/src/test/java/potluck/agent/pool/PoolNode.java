package potluck.agent.pool;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.agent.Agent;
import potluck.agent.Surroundings;
import potluck.mesh.TestNetwork;
import potluck.platform.Json;
import potluck.platform.host.Commands;
import potluck.platform.host.Cores;
import potluck.platform.host.Machine;
import potluck.platform.state.Home;
import potluck.platform.time.Scheduler;
import potluck.protocol.Frame;
import potluck.protocol.FrameStream;
import potluck.protocol.local.JobSummary;
import potluck.protocol.local.LocalSocket;
import potluck.protocol.local.NodeSummary;
import potluck.protocol.local.Request;
import potluck.protocol.local.StartRequest;
import potluck.protocol.local.Tenure;

/** One machine of a {@link TestPool}, as its user sees it. */
final class PoolNode {
    final TestNetwork.Host host;
    final Home home;
    /** Where its user works. */
    final Path directory;

    /** The user's environment. */
    final Map<String, String> variables = new HashMap<>();

    private final String name;
    private final List<RunningCommand> commands = new ArrayList<>();
    private Scheduler scheduler;
    private @Nullable Agent agent;

    PoolNode(Path temp, String name, TestNetwork.Host host) throws IOException {
        this.name = name;
        this.host = host;
        home = new Home(Map.of(
                "POTLUCK_HOME",
                temp.resolve(name + "-home").toString(),
                "POTLUCK_RUNTIME_DIR",
                temp.resolve("run").toString()));
        directory = Files.createDirectory(temp.resolve(name));
        variables.putAll(home.environment());
        // With no mpiexec among these, a script starts without a launcher.
        Path tools = Files.createDirectory(temp.resolve(name + "-tools"));
        for (String tool : "cat cp date head ls mkdir sha256sum sleep split touch wc".split(" ", -1))
            Files.createSymbolicLink(tools.resolve(tool), Commands.find(tool).orElseThrow());
        variables.put("PATH", tools.toString());
    }

    void start(StartRequest request) throws IOException {
        home.makeRuntimeDir();
        scheduler = Scheduler.ofThisMachine();
        Machine real = Machine.ofThisProcess(Cores.ofThisProcess());
        Machine madeUp = new Machine(
                name, name, name, real.arch(), real.runs32Bit(), real.glibc(), real.features(), null, 2, real.memory());
        agent = new Agent(home, request, scheduler, new Surroundings(host.network(), cores -> madeUp));
    }

    void restart() throws IOException {
        start(new StartRequest(null, null, Map.of(), Tenure.UNLIMITED));
    }

    void stop() {
        commands.forEach(RunningCommand::kill);
        if (agent != null) agent.stop();
        crash();
    }

    /** The agent ends without a word. */
    void crash() {
        host.kill();
        scheduler.close();
        agent = null;
    }

    /** Starts {@code potluck run} with the options, and a script for each rank's shell. */
    RunningCommand start(String options, String script) {
        return start(Stream.concat(Stream.of(options.split(" ")), Stream.of("/bin/sh", "-c", script))
                .toList());
    }

    RunningCommand start(List<String> arguments) {
        return command("run", arguments);
    }

    /** Submits a script for the shell with {@code potluck batch}. */
    RunningCommand batch(String options, String script) throws IOException {
        Files.writeString(directory.resolve("job.sh"), "#!/bin/sh\n" + script + "\n");
        return command("batch", List.of(("--no-live " + options + " job.sh").split(" +")));
    }

    RunningCommand command(String verb, List<String> arguments) {
        RunningCommand command = new RunningCommand(verb, arguments, directory, variables);
        commands.add(command);
        return command;
    }

    /** The lines that a job prints, once it has succeeded. */
    List<String> run(String options, String script) {
        return start(options, script).exits(0).lines();
    }

    /** Gives the job's id. */
    String detach(String options, String script) {
        return run("--detach " + options, script).get(0);
    }

    SocketChannel ask(Request request) throws IOException {
        SocketChannel channel = SocketChannel.open(UnixDomainSocketAddress.of(home.socket()));
        FrameStream frames =
                new FrameStream(InputStream.nullInputStream(), java.nio.channels.Channels.newOutputStream(channel));
        frames.write(LocalSocket.VERSION, LocalSocket.CURRENT_VERSION);
        frames.write(LocalSocket.REQUEST, Json.write(request));
        return channel;
    }

    /** Throws, with the agent's words, if it refuses. */
    <T> T call(Request request, Class<T> type) {
        try (SocketChannel channel = ask(request)) {
            FrameStream frames = new FrameStream(
                    java.nio.channels.Channels.newInputStream(channel), OutputStream.nullOutputStream());
            frames.read();
            Frame answer = frames.read();
            if (answer.kind() != LocalSocket.RESULT) throw new AssertionError(answer.text());
            return Json.read(answer.payload(), type);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    List<NodeSummary> nodes() {
        return List.of(call(new Request.ListNodes(), NodeSummary[].class));
    }

    List<JobSummary> jobs() {
        return List.of(call(new Request.ListJobs(true), JobSummary[].class));
    }

    JobSummary why(String job) {
        return call(new Request.Why(job), JobSummary.class);
    }

    JobSummary await(String job) {
        return call(new Request.Wait(job), JobSummary.class);
    }

    void cancel(String job) {
        call(new Request.Cancel(List.of(job), false), JobSummary[].class);
    }
}
