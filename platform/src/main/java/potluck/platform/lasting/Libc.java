package potluck.platform.lasting;

import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import java.io.IOException;
import java.nio.ByteBuffer;

/** The few system calls that Java 17 lacks. Every buffer must be a direct one. */
final class Libc {
    static final int EINTR = 4;
    static final int EAGAIN = 11;
    static final int CLOSE_ON_EXEC = 02000000;

    static {
        Native.register(Libc.class, NativeLibrary.getProcess());
    }

    private Libc() {}

    static native int open(String path, int flags);

    static native int read(int fd, ByteBuffer bytes, int length);

    static native int write(int fd, ByteBuffer bytes, int length);

    static native int poll(ByteBuffer descriptors, int count, int millis);

    static native int close(int fd);

    static native int eventfd(int count, int flags);

    static native int socket(int family, int type, int protocol);

    static native int connect(int fd, byte[] address, int length);

    static native int recvmsg(int fd, ByteBuffer message, int flags);

    private static native String strerror(int errno);

    /** Gives back the result of a call that has not failed. */
    static int checked(int result) throws IOException {
        if (result < 0) throw new IOException(strerror(Native.getLastError()));
        return result;
    }
}
