package potluck.agent.control;

import java.io.IOException;
import java.time.Duration;
import potluck.coordinator.build.JobBuild;
import potluck.core.RawText;
import potluck.node.process.NativeProgram;
import potluck.platform.host.Commands;
import potluck.protocol.local.LocalSocket;
import potluck.protocol.process.ProcessSpec;

/** Runs a compiler itself, and passes on what that has printed. A command in a sandbox could not start another sandbox. */
record AgentTerminal(Connection command) implements JobBuild.Terminal {
    private static final Duration DEADLINE = Duration.ofMinutes(10);

    @Override
    public int run(ProcessSpec process) throws IOException {
        Commands.Result result = NativeProgram.run(process, DEADLINE);
        for (String line : result.output().lines().toList())
            command.frames().write(LocalSocket.STDERR, RawText.encode(line + "\n"));
        return result.status();
    }

    @Override
    public void say(String line) {
        command.say(line);
    }
}
