package potluck.agent.control;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.ProtocolException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import potluck.platform.Json;
import potluck.protocol.Frame;
import potluck.protocol.FrameStream;
import potluck.protocol.Frames;
import potluck.protocol.local.CapturedInvocation;
import potluck.protocol.local.Invocation;
import potluck.protocol.local.LocalSocket;
import potluck.protocol.local.Request;
import potluck.protocol.local.TerminalStyle;

/** Whatever a command sends, the agent hangs up or ends its answer with a status, and no parser crashes. */
public final class LocalSocketFuzzer {
    private LocalSocketFuzzer() {}

    public static List<byte[]> seeds() throws IOException {
        return List.of(
                command(LocalSocket.RUN, CapturedInvocation.of(List.of("./a b", ""), "/home/ada", List.of("A=b"))),
                command(LocalSocket.REQUEST, Json.write(new Request.Logs("a1", true))),
                command(LocalSocket.REQUEST, Json.write(new Request.SetPolicy(1, null, 3L, null, null, null))));
    }

    private static byte[] command(char kind, byte[] payload) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        FrameStream frames = new FrameStream(InputStream.nullInputStream(), bytes);
        frames.write(LocalSocket.VERSION, LocalSocket.CURRENT_VERSION);
        frames.write(kind, payload);
        return bytes.toByteArray();
    }

    public static void fuzzerTestOneInput(byte[] input) throws IOException {
        ByteArrayOutputStream answer = new ByteArrayOutputStream();
        try {
            LocalServer.converse(
                            new FrameStream(new ByteArrayInputStream(input), answer),
                            () -> new TerminalStyle(true, 40),
                            LocalSocketFuzzer::parse)
                    .join();
        } catch (EOFException | ProtocolException garbled) {
            assertThat(answer.size()).isZero();
            return;
        }
        assertThat(Frames.in(answer.toByteArray())).last().isIn("x0", "x125");
    }

    private static CompletableFuture<Integer> parse(Frame request) throws IOException {
        try {
            if (request.kind() == LocalSocket.RUN) Invocation.parse(request.payload());
            else Json.read(request.payload(), Request.class);
            return CompletableFuture.completedFuture(0);
        } catch (RuntimeException e) {
            // The server would turn it into a polite failure, and hide it from the fuzzer.
            throw new AssertionError(e);
        }
    }
}
