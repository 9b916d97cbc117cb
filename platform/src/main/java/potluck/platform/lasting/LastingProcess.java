package potluck.platform.lasting;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import potluck.platform.Quietly;
import potluck.platform.state.Home;

/**
 * The native program, holding a job's network, one of its mounts, or its open files. It ends with its agent, unless its place has it
 * linger. The next agent then finds it by its socket. {@code native/src/lasting.h} is the other end.
 */
public final class LastingProcess implements Closeable {
    private static final char LINGER = 'l';

    /** Where such a process is to have its socket, and for how long it waits for the next agent. */
    public record Place(Path program, Path socket, long lingerMillis) {
        public LastingProcess start(String role, List<String> arguments) throws IOException {
            Path directory = Objects.requireNonNull(socket.getParent());
            Home.makePrivate(directory);
            ProcessBuilder builder = new ProcessBuilder(Stream.concat(
                            Stream.of(program.toString(), role, String.valueOf(socket.getFileName())),
                            arguments.stream())
                    .toList());
            builder.directory(directory.toFile())
                    .redirectErrorStream(true)
                    .environment()
                    .clear();
            end(socket);
            Process process = builder.start();
            process.getOutputStream().close();
            try (InputStream words = process.getInputStream()) {
                String complaint = new String(words.readAllBytes(), UTF_8);
                if (!complaint.isEmpty()) throw new IOException(withoutName(complaint));
                return attach();
            } catch (IOException e) {
                process.destroyForcibly();
                Quietly.deleteTree(socket);
                throw e;
            }
        }

        /** Fails unless an earlier agent, or this one, has left such a process here. */
        public LastingProcess attach() throws IOException {
            LastingProcess found = new LastingProcess(socket);
            if (lingerMillis > 0) found.order(LINGER, lingerMillis);
            return found;
        }

        public boolean isTaken() {
            return Files.exists(socket);
        }
    }

    private final Descriptor connection;
    private final List<Descriptor> handed;
    private final ProcessHandle process;
    private final ByteBuffer order = Descriptor.buffer(1 + Long.BYTES).order(ByteOrder.BIG_ENDIAN);
    private final ByteBuffer answer = Descriptor.buffer(Long.BYTES);
    private Path socket;
    private boolean isLeft;

    private LastingProcess(Path socket) throws IOException {
        this.socket = socket;
        connection = Descriptor.connect(socket);
        try {
            handed = connection.receive(answer);
            process = ProcessHandle.of(answer.getLong(0)).orElseThrow(() -> new IOException("the process has ended"));
        } catch (IOException e) {
            connection.close();
            throw e;
        }
    }

    /** What the native program has printed, as the cause of a failure. */
    public static String withoutName(String complaint) {
        return complaint.strip().replaceFirst("^potluck: ", "");
    }

    /** Ends the process that has this socket, if there is one. */
    public static void end(Path socket) {
        if (Files.notExists(socket)) return;
        try {
            new LastingProcess(socket).close();
        } catch (IOException e) {
            Quietly.deleteTree(socket);
        }
    }

    /** Deletes that socket if its process has ended. */
    public static void sweep(Path socket) {
        try {
            new LastingProcess(socket).leave();
        } catch (IOException e) {
            Quietly.deleteTree(socket);
        }
    }

    /** A file in memory, which is empty at first, and lasts as long as the process does. */
    public Path memory() {
        return handed.get(0).path();
    }

    /** Those of its role. They are closed with this. */
    public List<Descriptor> descriptors() {
        return handed.subList(1, handed.size());
    }

    public boolean isAlive() {
        return process.isAlive();
    }

    /** Where another process finds its namespaces. */
    public String location() {
        return "/proc/" + process.pid();
    }

    /** From now on it is as if it had been started there. */
    public synchronized void moveTo(Place place) throws IOException {
        Home.makePrivate(Objects.requireNonNull(place.socket().getParent()));
        end(place.socket());
        socket = Files.move(socket, place.socket());
        order(LINGER, place.lingerMillis());
    }

    public synchronized void order(char kind, long number) throws IOException {
        if (!connection.write(order.clear().put((byte) kind).putLong(number).flip()))
            throw new IOException("the process has ended");
    }

    /** Waits until the process sends that number back. */
    public void awaitAnswer(long number) throws IOException {
        do connection.read(answer);
        while (answer.getLong(0) != number);
    }

    /** Leaves it as the end of this agent would. Closing it afterwards does nothing. */
    public synchronized void leave() {
        isLeft = true;
        handed.forEach(Descriptor::close);
        connection.close();
    }

    @Override
    public synchronized void close() {
        if (isLeft) return;
        process.destroyForcibly();
        Quietly.deleteTree(socket);
        leave();
    }
}
