package potluck.submit;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;
import potluck.core.RawText;
import potluck.platform.time.Threads;
import potluck.protocol.Frame;
import potluck.protocol.FrameStream;
import potluck.protocol.local.LocalSocket;
import potluck.protocol.local.Request;

@Command(
        name = "exec",
        description = {
            "Run a command inside a running job of yours, on one of its nodes.",
            "It sees what the job's ranks there see, takes no slot, and ends with them."
        },
        footerHeading = "%nExamples:%n",
        footer = {"  potluck exec 3fa8 lab-07 top", "  potluck exec 3fa8 lab-07 gdb -p 12"})
final class ExecCommand extends Subcommand {
    private static final int INPUT_CHUNK = 1 << 15;

    @Parameters(index = "0", paramLabel = "JOB", description = "A job's id, or its beginning.")
    String job = "";

    @Parameters(index = "1", paramLabel = "NODE", description = "A name that `potluck ranks` shows.")
    String node = "";

    @Parameters(index = "2..*", arity = "1..*", paramLabel = "COMMAND", description = "The program and its arguments.")
    List<String> command = new ArrayList<>();

    @Override
    public Integer call() throws IOException {
        if (command.size() > 1 && command.get(0).equals("--")) command.remove(0);

        Executor input = Threads.single("stdin");
        try (RawTerminal terminal = new RawTerminal()) {
            ByteArrayOutputStream first = new ByteArrayOutputStream();
            first.writeBytes(ByteBuffer.allocate(Integer.BYTES)
                    .putShort((short) terminal.rows())
                    .putShort((short) terminal.columns())
                    .array());
            Stream.concat(Stream.of(System.getenv().getOrDefault("TERM", "dumb")), command.stream())
                    .forEach(word -> first.writeBytes(RawText.encode(word + "\0")));
            agent.converse(new Request.Exec(job, node), new Frame(LocalSocket.EXEC, first.toByteArray()), frames -> {
                terminal.enter();
                input.execute(() -> sendInput(frames));
            });
        }
        return 0;
    }

    private static void sendInput(FrameStream frames) {
        try {
            byte[] chunk = new byte[INPUT_CHUNK];
            frames.write(LocalSocket.STDIN, chunk, 0, Math.max(0, System.in.read(chunk)));
        } catch (IOException e) {
            // The command has ended, as the reader of its output finds.
        }
    }
}
