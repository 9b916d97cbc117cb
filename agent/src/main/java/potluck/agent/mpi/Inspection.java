package potluck.agent.mpi;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a job needs, learned from its program and arguments.
 *
 * @param binaries the compiled files that will run, with their libraries
 * @param mpi null if the job runs without a launcher of MPI's
 * @param library the MPI library that its ranks will load, if that is known
 * @param mpi4py the name of the MPI library that mpi4py asks for, if the job uses mpi4py
 * @param libraryPath the {@code LD_LIBRARY_PATH} of ranks on this machine
 * @param pythonModules those beside a Python script, which it can import
 * @param commands the programs that its arguments or its script may start
 * @param script the file that an interpreter is to run, if there is one
 */
public record Inspection(
        Program program,
        Map<Path, Libraries> binaries,
        @Nullable Installation mpi,
        @Nullable Path library,
        @Nullable String mpi4py,
        String libraryPath,
        List<Path> pythonModules,
        List<Path> commands,
        Optional<Path> script,
        boolean writesWithMpiIo) {

    /** The architecture of the launcher's daemon, which may be wider than the program's. */
    public Optional<String> daemonArch() {
        return Optional.ofNullable(mpi).flatMap(each -> Elf.read(each.daemon())).map(Elf::arch);
    }

    /** The architecture that nodes must be able to run, or empty if any will do. */
    public Optional<String> arch() {
        return Stream.concat(binaries.keySet().stream(), Stream.ofNullable(mpi).map(Installation::daemon))
                .flatMap(file -> Elf.read(file).stream())
                .map(Elf::arch)
                .findFirst();
    }
}
