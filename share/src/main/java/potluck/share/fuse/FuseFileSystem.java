package potluck.share.fuse;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import potluck.protocol.files.Errno;
import potluck.protocol.files.FileOperation;

/**
 * What the kernel asks of a mount. Each method gives its answer once, at any time and from any thread. Those that
 * change something refuse by default. A node is a number that {@link FuseAnswer#entry} gave, or {@link #ROOT}.
 */
public interface FuseFileSystem {
    long ROOT = 1;

    /** The bytes last only until the method returns. {@code fromCache} means that they were written to mapped memory. */
    record Write(long offset, ByteBuffer bytes, boolean appends, boolean fromCache) {}

    /** {@code owner} stands for a process. With {@code whole} it is flock(2)'s, which belongs to the open file. */
    record Lock(long owner, int type, long first, long last, boolean whole) {}

    /** If so, the kernel keeps all that it is told. Otherwise it keeps nothing, and asks about locks too. */
    boolean neverChanges();

    /** Every request is handed over inside this. */
    default void inTurn(Runnable request) throws IOException {
        request.run();
    }

    /** The first turn. {@code repeat} hands over the requests that an earlier agent has left unanswered, and {@code serials} are those that it gave them. */
    default void takeUp(List<Long> serials, Runnable repeat) {
        repeat.run();
    }

    /** Comes before each request, with the id of the thread that made it, or 0. */
    default void calledBy(long thread) {}

    void lookUp(long parent, String name, FuseAnswer answer);

    /** The kernel has let go of that many of the entries that named the node. */
    default void forget(long node, long count) {}

    void getStatus(long node, long file, FuseAnswer answer);

    void readLink(long node, FuseAnswer answer);

    void open(long node, int flags, FuseAnswer answer);

    /** {@code toCache} means that the bytes are for mapped memory. */
    void read(long node, long file, long offset, int size, boolean toCache, FuseAnswer answer);

    void openDirectory(long node, FuseAnswer answer);

    /** {@code index} counts entries. */
    void readDirectory(long node, long file, long index, int size, FuseAnswer answer);

    /** One descriptor of an open file is being closed. */
    default void flush(long file, long owner, FuseAnswer answer) {
        answer.fail(Errno.ENOSYS);
    }

    /** The last use of an open file or directory has ended. */
    default void release(long file) {}

    default void sync(long node, long file, boolean dataOnly, FuseAnswer answer) {
        answer.done();
    }

    default void space(FuseAnswer answer) {
        answer.space(4096, new long[5]);
    }

    default void access(long node, int mask, FuseAnswer answer) {
        answer.fail(Errno.ENOSYS);
    }

    /** {@code file} is -1 unless the change is made to an open one. */
    default void change(long node, long file, FileOperation.Change change, FuseAnswer answer) {
        answer.fail(Errno.EROFS);
    }

    default void create(long parent, String name, int flags, int mode, FuseAnswer answer) {
        answer.fail(Errno.EROFS);
    }

    default void makeDirectory(long parent, String name, int mode, FuseAnswer answer) {
        answer.fail(Errno.EROFS);
    }

    default void makeSymbolicLink(long parent, String name, String target, FuseAnswer answer) {
        answer.fail(Errno.EROFS);
    }

    default void makeHardLink(long node, long parent, String name, FuseAnswer answer) {
        answer.fail(Errno.EROFS);
    }

    default void rename(long parent, String name, long newParent, String newName, int flags, FuseAnswer answer) {
        answer.fail(Errno.EROFS);
    }

    default void remove(long parent, String name, boolean directory, FuseAnswer answer) {
        answer.fail(Errno.EROFS);
    }

    default void write(long file, Write write, FuseAnswer answer) {
        answer.fail(Errno.EROFS);
    }

    default void allocate(long file, long offset, long length, int mode, FuseAnswer answer) {
        answer.fail(Errno.EROFS);
    }

    default void lock(long file, Lock lock, boolean waits, FuseAnswer answer) {
        answer.fail(Errno.ENOSYS);
    }

    default void testLock(long file, Lock lock, FuseAnswer answer) {
        answer.fail(Errno.ENOSYS);
    }
}
