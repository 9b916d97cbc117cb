package potluck.share.image;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.platform.host.Commands;
import potluck.share.content.Disk;

/** Apptainer's and Singularity's format: a header, descriptors, and among the parts that those describe a SquashFS with the root. */
final class SifFile {
    private static final byte[] MAGIC = "SIF_MAGIC".getBytes(US_ASCII);
    private static final int HEADER_BYTES = 128;
    private static final int MAGIC_AT = 32;
    private static final int COUNT_AT = 88;
    private static final int DESCRIPTORS_AT = 96;
    private static final int MOST_DESCRIPTORS = 4096;

    private static final int DESCRIPTOR_BYTES = 585;
    private static final int USED_AT = 4;
    private static final int OFFSET_AT = 17;
    private static final int SIZE_AT = 25;
    private static final int FILE_SYSTEM_AT = 201;
    private static final int ROLE_AT = 205;
    private static final int PARTITION = 0x4004;
    private static final int SQUASHFS = 1;
    private static final int PRIMARY_SYSTEM = 2;
    private static final int OVERLAY = 4;

    private static final Duration DEADLINE = Duration.ofHours(1);

    private SifFile() {}

    static boolean isOne(Path file) {
        byte[] magic = new byte[MAGIC.length];
        return Disk.readAt(file, MAGIC_AT, magic, magic.length) && Arrays.equals(magic, MAGIC);
    }

    private static ByteBuffer read(Path file, long offset, int length) throws IOException {
        byte[] bytes = new byte[length];
        if (offset < 0 || !Disk.readAt(file, offset, bytes, length)) throw new EOFException();
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    private static long offsetOfRoot(Path file) throws IOException {
        ByteBuffer header = read(file, 0, HEADER_BYTES);
        long offset = -1;
        for (long i = 0; i < Math.min(header.getLong(COUNT_AT), MOST_DESCRIPTORS); i++) {
            ByteBuffer part = read(file, header.getLong(DESCRIPTORS_AT) + i * DESCRIPTOR_BYTES, DESCRIPTOR_BYTES);
            if (part.getInt(0) != PARTITION || part.get(USED_AT) == 0) continue;
            if (part.getLong(OFFSET_AT) + part.getLong(SIZE_AT) > Files.size(file)) throw new EOFException();
            if (part.getInt(ROLE_AT) == OVERLAY) throw unusual("it has an overlay, whose changes would be missing");
            if (part.getInt(ROLE_AT) == PRIMARY_SYSTEM && part.getInt(FILE_SYSTEM_AT) == SQUASHFS)
                offset = part.getLong(OFFSET_AT);
        }
        if (offset < 0) throw unusual("its root is encrypted, or is not one SquashFS");
        return offset;
    }

    private static FailureException unusual(String cause) {
        return Failure.cannot(
                        "cannot read the SIF file",
                        cause,
                        "make a directory of it, and name that: apptainer build --sandbox DIRECTORY FILE")
                .exception();
    }

    /** Gives the root, which it makes in {@code directory}. The tool can write nowhere else, whatever the file holds. */
    static Path unpack(Path file, Path directory) throws IOException {
        long offset = offsetOfRoot(file);
        Path tool = Commands.find("unsquashfs").orElseThrow(() -> missing("unsquashfs", "squashfs-tools"));
        Path bubblewrap = Commands.find("bwrap").orElseThrow(() -> missing("bwrap", "bubblewrap"));
        String folder = directory.toRealPath().toString();
        // Only root could make the devices.
        Path excluded = Files.writeString(directory.resolve("excluded"), "dev\n");
        Commands.Result result = Commands.run(
                List.of(
                        bubblewrap.toString(),
                        "--unshare-all",
                        "--die-with-parent",
                        "--ro-bind",
                        "/",
                        "/",
                        "--bind",
                        folder,
                        folder,
                        tool.toString(),
                        "-quiet",
                        "-no-progress",
                        "-no-xattrs",
                        "-offset",
                        Long.toString(offset),
                        "-dest",
                        folder + "/root",
                        "-exclude-file",
                        excluded.toString(),
                        file.toString()),
                Map.of(),
                directory,
                DEADLINE);
        if (!result.succeeded())
            throw new IOException(result.output().lines().findFirst().orElse("unsquashfs failed"));
        return directory.resolve("root");
    }

    private static FailureException missing(String tool, String debianPackage) {
        return Failure.cannot(
                        "cannot read the SIF file",
                        "there is no " + tool + " on this machine",
                        "install it: sudo apt install " + debianPackage)
                .exception();
    }
}
