package potluck.platform.lasting;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.jna.Native;
import com.sun.jna.Pointer;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.ClosedChannelException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A descriptor that Java has not opened, such as a device's. One thread reads, and any may write or close. */
public final class Descriptor implements Closeable {
    private static final short AF_UNIX = 1;
    private static final int SOCK_STREAM = 1;
    private static final int MSG_CMSG_CLOEXEC = 0x40000000;
    private static final short POLLIN = 1;
    private static final int ENOENT = 2;
    private static final int RIGHTS_BYTES = 64;

    private final int fd;
    // What the reader waits for: this descriptor, and one that wakes it when this is closed.
    private final ByteBuffer awaited = buffer(16);
    private int waker = -1;
    // The number is given up only when nobody uses it, since the next file that is opened gets it.
    private int users;
    private boolean closed;

    private Descriptor(int fd) {
        this.fd = fd;
    }

    /** One that {@link #read} and {@link #write} can use. */
    public static ByteBuffer buffer(int bytes) {
        return ByteBuffer.allocateDirect(bytes).order(ByteOrder.nativeOrder());
    }

    /** For reading. */
    public static Descriptor open(String path) throws IOException {
        return new Descriptor(Libc.checked(Libc.open(path, Libc.CLOSE_ON_EXEC)));
    }

    static Descriptor connect(Path socket) throws IOException {
        byte[] path = socket.toString().getBytes(UTF_8);
        ByteBuffer address = ByteBuffer.allocate(Short.BYTES + path.length).order(ByteOrder.nativeOrder());
        Descriptor connection = new Descriptor(Libc.checked(Libc.socket(AF_UNIX, SOCK_STREAM | Libc.CLOSE_ON_EXEC, 0)));
        try {
            Libc.checked(Libc.connect(
                    connection.fd, address.putShort(AF_UNIX).put(path).array(), address.capacity()));
            return connection;
        } catch (IOException e) {
            connection.close();
            throw e;
        }
    }

    /** Fills {@code bytes} from a socket, and gives the descriptors that have come with them. */
    List<Descriptor> receive(ByteBuffer bytes) throws IOException {
        // A struct msghdr takes seven words, and a struct iovec two. A struct cmsghdr is a word and two numbers.
        int word = Native.POINTER_SIZE;
        int rights = 9 * word;
        ByteBuffer message = buffer(rights + RIGHTS_BYTES);
        Pointer start = Native.getDirectBufferPointer(message);
        Pointer[] words = {
            null,
            null,
            start.share(7L * word),
            new Pointer(1),
            start.share(rights),
            new Pointer(RIGHTS_BYTES),
            null,
            Native.getDirectBufferPointer(bytes),
            new Pointer(bytes.capacity())
        };
        start.write(0, words, 0, words.length);
        try {
            int count;
            do count = Libc.recvmsg(fd, message, MSG_CMSG_CLOEXEC);
            while (count < 0 && Native.getLastError() == Libc.EINTR);
            if (Libc.checked(count) < bytes.capacity()) throw new EOFException("the process has ended");
        } finally {
            Reference.reachabilityFence(bytes);
        }
        List<Descriptor> received = new ArrayList<>();
        long end = rights + start.getNativeLong(rights).longValue();
        for (int at = rights + word + 2 * Integer.BYTES; at < end; at += Integer.BYTES)
            received.add(new Descriptor(message.getInt(at)));
        return received;
    }

    /** Until this is closed, a pipe or a file can be opened anew by this path. */
    public Path path() {
        return Path.of("/proc/self/fd/" + fd);
    }

    /** The same for this user's other processes. */
    public String pathForOthers() {
        return "/proc/" + ProcessHandle.current().pid() + "/fd/" + fd;
    }

    private synchronized void use() throws ClosedChannelException {
        if (closed) throw new ClosedChannelException();
        users++;
    }

    private synchronized void endUse() {
        if (--users > 0 || !closed) return;
        Libc.close(fd);
        if (waker >= 0) Libc.close(waker);
    }

    /** Waits for one message, and leaves {@code bytes} with just that between their position and their limit. */
    public void read(ByteBuffer bytes) throws IOException {
        use();
        try {
            bytes.clear();
            int count = Libc.read(fd, bytes, bytes.capacity());
            for (; count < 0 && isPassing(Native.getLastError()); count = Libc.read(fd, bytes, bytes.capacity()))
                await();
            if (Libc.checked(count) == 0) throw new EOFException("its other end has gone");
            bytes.limit(count);
        } finally {
            endUse();
        }
    }

    /** FUSE gives ENOENT for a request that has been taken back. */
    private static boolean isPassing(int errno) {
        return errno == Libc.EAGAIN || errno == Libc.EINTR || errno == ENOENT;
    }

    private void await() throws IOException {
        prepareWaker();
        Libc.poll(awaited, 2, -1);
        if (awaited.getShort(14) != 0) throw new ClosedChannelException();
    }

    private synchronized void prepareWaker() throws IOException {
        if (closed) throw new ClosedChannelException();
        if (waker >= 0) return;
        waker = Libc.checked(Libc.eventfd(0, Libc.CLOSE_ON_EXEC));
        awaited.putInt(0, fd).putShort(4, POLLIN).putInt(8, waker).putShort(12, POLLIN);
    }

    /** Writes what remains of {@code bytes} as one message, and says whether it was taken. */
    public boolean write(ByteBuffer bytes) throws ClosedChannelException {
        use();
        try {
            return Libc.write(fd, bytes, bytes.remaining()) == bytes.remaining();
        } finally {
            endUse();
        }
    }

    /** A read that waits for a device then fails. */
    @Override
    public synchronized void close() {
        if (closed) return;
        closed = true;
        if (waker >= 0) Libc.write(waker, buffer(Long.BYTES).putLong(0, 1), Long.BYTES);
        users++;
        endUse();
    }
}
