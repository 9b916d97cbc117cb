package potluck.mpi;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.Optional;

/** What the header of a program or library says. */
public record Elf(String arch) {
    private static final int HEADER = 20;
    private static final int MAGIC = 0x7f454c46;

    /** Empty for a script, or anything else that is not ELF. */
    public static Optional<Elf> read(SystemRoot system, Path file) {
        return of(system.head(file, HEADER));
    }

    /** From the first bytes of a file. */
    public static Optional<Elf> of(byte[] header) {
        if (header.length < HEADER || ByteBuffer.wrap(header).getInt() != MAGIC) return Optional.empty();
        int machine = ByteBuffer.wrap(header)
                        .order(header[5] == 2 ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN)
                        .getShort(18)
                & 0xffff;
        return Optional.of(new Elf(
                switch (machine) {
                    case 3 -> "i686";
                    case 21 -> "ppc64le";
                    case 22 -> "s390x";
                    case 40 -> "arm";
                    case 62 -> "x86_64";
                    case 183 -> "aarch64";
                    case 243 -> "riscv64";
                    default -> "machine " + machine;
                }));
    }
}
