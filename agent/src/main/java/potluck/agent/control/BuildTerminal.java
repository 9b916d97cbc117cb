package potluck.agent.control;

import java.io.IOException;
import java.util.Objects;
import potluck.coordinator.build.JobBuild;
import potluck.core.ExitStatus;
import potluck.core.Text;
import potluck.core.allocation.Outcome;
import potluck.protocol.Frame;
import potluck.protocol.FrameStream;
import potluck.protocol.local.LocalSocket;
import potluck.protocol.process.ProcessSpec;
import potluck.protocol.process.SpecEncoder;

/** Has a command start the compiler, before there is a job to listen to it. */
record BuildTerminal(FrameStream frames) implements JobBuild.Terminal {
    @Override
    public int run(ProcessSpec process) throws IOException {
        frames.write(LocalSocket.START_COMMAND, SpecEncoder.encode(process));
        Frame frame = frames.read();
        while (frame.kind() == LocalSocket.SIGNAL) frame = frames.read();
        int status = frame.kind() == LocalSocket.COMMAND_ENDED && frame.text().matches("\\d{1,3}")
                ? Integer.parseInt(frame.text())
                : ExitStatus.INTERRUPTED;
        if (status == ExitStatus.INTERRUPTED)
            throw Objects.requireNonNull(Outcome.cancelled("it was interrupted").failure())
                    .exception();
        return status;
    }

    @Override
    public void say(String line) throws IOException {
        frames.write(LocalSocket.STDERR, "potluck: " + Text.printable(line) + "\n");
    }
}
