package potluck.protocol.files;

/** Linux's numbers for errors. They are the same on every architecture that has a Java. */
public final class Errno {
    public static final int EPERM = 1;
    public static final int ENOENT = 2;
    public static final int EINTR = 4;
    public static final int EIO = 5;
    public static final int EBADF = 9;
    public static final int EAGAIN = 11;
    public static final int EACCES = 13;
    public static final int EBUSY = 16;
    public static final int EEXIST = 17;
    public static final int EXDEV = 18;
    public static final int ENOTDIR = 20;
    public static final int EISDIR = 21;
    public static final int EINVAL = 22;
    public static final int EFBIG = 27;
    public static final int ENOSPC = 28;
    public static final int EROFS = 30;
    public static final int ENAMETOOLONG = 36;
    public static final int ENOLCK = 37;
    public static final int ENOSYS = 38;
    public static final int ETIME = 62;
    /** Between agents: the path is the worker's own scratch. */
    public static final int EREMOTE = 66;

    public static final int EILSEQ = 84;
    public static final int EINPROGRESS = 115;
    public static final int ESTALE = 116;
    public static final int EDQUOT = 122;

    private Errno() {}

    /** Why a write failed, for the submitter to read. */
    public static String describe(int errno) {
        return switch (errno) {
            case ENOSPC -> "the disk that holds your directory is full";
            case EACCES -> "it was not allowed to write there";
            case EDQUOT -> "your disk quota is used up";
            case EFBIG -> "the file is larger than its file system or your limits allow";
            default -> "a disk failed, with errno " + errno;
        };
    }
}
