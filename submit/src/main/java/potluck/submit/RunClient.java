package potluck.submit;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import potluck.core.ExitStatus;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.platform.Causes;
import potluck.platform.state.Home;
import potluck.protocol.Frame;
import potluck.protocol.FrameStream;
import potluck.protocol.local.Invocation;
import potluck.protocol.local.LocalSocket;

/**
 * {@code potluck run}: hands its invocation to the agent, and carries the three streams. It is on the path of
 * every job, so it loads no library, and uses no lambda, whose first use costs tens of milliseconds.
 */
final class RunClient {
    private static final int STDIN_CHUNK = 1 << 16;
    private static final long INTERRUPT_PATIENCE_MILLIS = 15_000;

    private final FrameStream frames;
    private final Semaphore stdinWanted = new Semaphore(0);
    private final OutputStream stdout = new FileOutputStream(FileDescriptor.out);
    private final OutputStream stderr = new FileOutputStream(FileDescriptor.err);
    private boolean readsStdin;
    private boolean stdoutBroken;
    private volatile boolean printing;
    private @Nullable Failure outputFailure;

    private RunClient(FrameStream frames) {
        this.frames = frames;
    }

    static int run(String[] arguments) {
        for (String argument : arguments) {
            if (argument.equals("--condor") || argument.equals("--slurm")) return BatchRun.run(arguments);
        }
        return run(Home.current(), arguments);
    }

    static int run(Home home, String[] arguments) {
        LocalSocket socket = AgentClient.connect(home);
        if (socket == null) return RunUsage.explain(arguments, home.whyNoAgent());
        try {
            socket.frames().write(LocalSocket.RUN, Invocation.capture(arguments.length));
            AgentGreeting.await(socket, home);
            return new RunClient(socket.frames()).relay(arguments);
        } catch (FailureException e) {
            return Potluck.report(e.failure());
        } catch (IOException e) {
            return Potluck.report(AgentClient.vanished(home));
        }
    }

    private int relay(String[] arguments) throws IOException {
        Runtime.getRuntime().addShutdownHook(new Interruption());
        while (true) {
            Frame frame = frames.read();
            switch (frame.kind()) {
                case LocalSocket.STDOUT -> print(frame.payload());
                case LocalSocket.STDERR -> printError(frame.payload());
                case LocalSocket.WANT_STDIN -> {
                    if (!readsStdin) new StdinReader().start();
                    readsStdin = true;
                    stdinWanted.release();
                }
                case LocalSocket.EXPLAIN_USAGE -> {
                    return RunUsage.explain(arguments, AgentClient.vanished(Home.current()));
                }
                case LocalSocket.EXIT -> {
                    return outputFailure == null ? Integer.parseInt(frame.text()) : Potluck.report(outputFailure);
                }
                default -> {
                    // Something that a newer agent says.
                }
            }
        }
    }

    private void print(byte[] bytes) {
        if (stdoutBroken) return;
        printing = true;
        try {
            stdout.write(bytes);
        } catch (IOException e) {
            stdoutBroken = true;
            String cause = Causes.of(e);
            if (!cause.contains("Broken pipe"))
                outputFailure = Failure.cannot(
                        "cannot write the job's output, so the job was ended",
                        cause,
                        "send stdout elsewhere, or free some space");
            tell(LocalSocket.STDOUT_CLOSED);
        } finally {
            printing = false;
        }
    }

    private void printError(byte[] bytes) {
        try {
            stderr.write(bytes);
        } catch (IOException e) {
            // There is nowhere left to complain.
        }
    }

    private void tell(char kind) {
        try {
            frames.write(kind);
        } catch (IOException e) {
            // The agent has finished already; its last frames are still to be read.
        }
    }

    /** On a signal, has the job ended and waits: the main thread exits when the results are back. */
    private final class Interruption extends Thread {
        @Override
        public void run() {
            tell(LocalSocket.INTERRUPT);
            int stuck = 0;
            // If nobody reads stdout, the main thread will never get to the end.
            for (long waited = 0; waited < INTERRUPT_PATIENCE_MILLIS && stuck < 20; waited += 100) {
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(100));
                stuck = printing ? stuck + 1 : 0;
            }
            Runtime.getRuntime().halt(ExitStatus.INTERRUPTED);
        }
    }

    private final class StdinReader extends Thread {
        StdinReader() {
            setDaemon(true);
        }

        @Override
        public void run() {
            try {
                for (int count = 1; count > 0; ) {
                    stdinWanted.acquire();
                    byte[] chunk = new byte[STDIN_CHUNK];
                    count = Math.max(0, Stdin.read(chunk));
                    frames.write(LocalSocket.STDIN, chunk, 0, count);
                }
            } catch (IOException | InterruptedException e) {
                // The job is over.
            }
        }
    }
}
