package potluck.agent.control;

import java.io.IOException;
import java.util.Objects;
import potluck.coordinator.build.JobBuild;
import potluck.core.ExitStatus;
import potluck.core.allocation.Outcome;
import potluck.protocol.Frame;
import potluck.protocol.FrameStream;
import potluck.protocol.local.LocalSocket;
import potluck.protocol.process.ProcessSpec;
import potluck.protocol.process.SpecEncoder;

/** Has a command start a process, while there is no job to listen to it. */
record ClientTerminal(Connection command) implements JobBuild.Terminal {
    @Override
    public int run(ProcessSpec process) throws IOException {
        int status = start(LocalSocket.START_BUILD, process);
        if (status == ExitStatus.INTERRUPTED)
            throw Objects.requireNonNull(Outcome.cancelled("it was interrupted").failure())
                    .exception();
        return status;
    }

    /** It has the terminal to itself. */
    int runCommand(ProcessSpec process) throws IOException {
        return start(LocalSocket.START_COMMAND, process);
    }

    private int start(char kind, ProcessSpec process) throws IOException {
        FrameStream frames = command.frames();
        frames.write(kind, SpecEncoder.encode(process));
        Frame frame = frames.read();
        while (frame.kind() == LocalSocket.SIGNAL) frame = frames.read();
        return frame.kind() == LocalSocket.COMMAND_ENDED && frame.text().matches("\\d{1,3}")
                ? Integer.parseInt(frame.text())
                : ExitStatus.INTERRUPTED;
    }

    @Override
    public void say(String line) {
        command.say(line);
    }
}
