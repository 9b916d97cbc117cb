package potluck.mpi;

import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import potluck.platform.RawPaths;

/** Whether a job can have ranks on two kinds of processor, each with an image for its kind. */
public final class Mixability {
    private static final Map<String, String> PARTNERS = Map.of("x86_64", "aarch64", "aarch64", "x86_64");
    // Each release of Open MPI 4.1 has its own last number. Open MPI 5 hangs in MPI_Init (open-mpi/ompi#12947), and
    // MPICH does not support it.
    private static final Pattern KNOWN_LIBRARY = Pattern.compile("libmpi\\.so\\.40\\.30\\.\\d+");
    private static final Pattern LONG_DOUBLE = Pattern.compile("\\blong\\s+double\\b");
    private static final Pattern AS_BYTES = Pattern.compile("\\bMPI_(BYTE|((UN)?SIGNED_)?CHAR|U?INT8_T)\\b");
    private static final int MOST_READ_BYTES = 16 << 20;

    private Mixability() {}

    /** The kind that can share a job with that one. */
    public static Optional<String> partnerOf(String arch) {
        return Optional.ofNullable(PARTNERS.get(arch));
    }

    /** Says what would let nodes of the kind {@code arch} in. They have {@code other} and their own builds of {@code built}. */
    public static Optional<String> whyNot(Inspection job, Set<Path> built, SystemRoot other, String arch) {
        if (job.maySpawn()) return Optional.of("a program that spawns processes stays on one kind");
        Installation mpi = job.mpi();
        List<Path> started = Stream.of(
                        Stream.concat(Stream.of(job.program()), job.others().stream())
                                .map(Program::file),
                        Stream.ofNullable(job.program().interpreter()),
                        job.binaries().keySet().stream(),
                        job.commands().stream(),
                        Stream.ofNullable(mpi).map(Installation::daemon))
                .flatMap(files -> files)
                .filter(file -> !built.contains(file.normalize()))
                .toList();
        for (Path file : started) {
            boolean isOfImage = job.system().holds(job.system().real(file));
            if (!isOfImage && Elf.read(job.system(), file).isPresent())
                return Optional.of(
                        "run the source file in place of " + file.getFileName() + ", and it is built for both");
            if (isOfImage && !other.isFile(file)) return Optional.of("the image for " + arch + " would need " + file);
        }
        return mpi == null ? Optional.empty() : whyNotMpi(job, mpi, other, arch);
    }

    private static Optional<String> whyNotMpi(Inspection job, Installation mpi, SystemRoot other, String arch) {
        Path library = Optional.ofNullable(job.library())
                .or(() -> mpi.library(job.system()))
                .map(job.system()::real)
                .orElse(null);
        if (library == null
                || !KNOWN_LIBRARY.matcher(String.valueOf(library.getFileName())).matches())
            return Optional.of("only Open MPI 4.1 is known to work between the two");
        // Debian names its directories of libraries after the kind.
        Path counterpart =
                RawPaths.of(RawPaths.text(library).replace(partnerOf(arch).orElseThrow() + "-linux", arch + "-linux"));
        return other.isFile(counterpart)
                ? Optional.empty()
                : Optional.of("the images for the two would need the same release of Open MPI");
    }

    /** The guard knows a {@code long double} only by its MPI datatype. */
    public static Optional<String> whyNotFrom(Collection<Path> sources) {
        List<String> texts = sources.stream()
                .map(file -> OwnSystem.ROOT.text(file, MOST_READ_BYTES))
                .toList();
        return Optional.of(
                        "the source has a long double, which differs between the two, and may send it as plain bytes")
                .filter(any -> Stream.of(LONG_DOUBLE, AS_BYTES)
                        .allMatch(sign -> texts.stream()
                                .anyMatch(text -> sign.matcher(text).find())));
    }
}
