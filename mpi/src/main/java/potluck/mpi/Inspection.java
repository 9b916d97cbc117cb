package potluck.mpi;

import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;

/**
 * What a job needs, learned from its program and arguments.
 * @param system where all its paths lie
 * @param others the programs after the first, if the job has several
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
        SystemRoot system,
        Program program,
        List<Program> others,
        Map<Path, Libraries> binaries,
        @Nullable Installation mpi,
        @Nullable Path library,
        @Nullable String mpi4py,
        String libraryPath,
        List<Path> pythonModules,
        List<Path> commands,
        Optional<Path> script,
        boolean writesWithMpiIo,
        boolean maySpawn) {
    private static final int MAX_TEXT_BYTES = 16 << 20;

    /** For a script that starts any MPI program as a lone process. */
    public Inspection withoutLauncher() {
        return new Inspection(
                system,
                program,
                others,
                binaries,
                null,
                library,
                mpi4py,
                libraryPath,
                pythonModules,
                commands,
                script,
                writesWithMpiIo,
                false);
    }

    /** With one more program. Fails if the two cannot be in one job. */
    public Inspection and(Inspection next) {
        if (showsItsMpi() && next.showsItsMpi() && !Objects.equals(mpi, next.mpi))
            throw Failure.cannot(
                            "the job's programs are built with different MPIs",
                            program.word() + " needs "
                                    + Objects.requireNonNull(mpi).describe() + ", and " + next.program.word()
                                    + " needs "
                                    + Objects.requireNonNull(next.mpi).describe(),
                            "compile them all with one mpicc")
                    .exception();
        Inspection deciding = mpi == null || (next.showsItsMpi() && !showsItsMpi()) ? next : this;
        Map<Path, Libraries> both = new LinkedHashMap<>(binaries);
        both.putAll(next.binaries);
        Stream<Path> itsOwn =
                Stream.concat(Stream.of(next.program.file()), Stream.ofNullable(next.program.interpreter()));
        return new Inspection(
                system,
                program,
                Stream.concat(others.stream(), Stream.of(next.program)).toList(),
                both,
                deciding.mpi,
                deciding.library,
                mpi4py == null ? next.mpi4py : mpi4py,
                libraryPath,
                Stream.concat(pythonModules.stream(), next.pythonModules.stream())
                        .toList(),
                Stream.of(commands.stream(), itsOwn, next.commands.stream())
                        .flatMap(files -> files)
                        .toList(),
                script,
                writesWithMpiIo || next.writesWithMpiIo,
                maySpawn || next.maySpawn);
    }

    /** Otherwise its launcher is a guess. */
    public boolean showsItsMpi() {
        return mpi != null
                && (mpi4py != null
                        || binaries.values().stream()
                                .anyMatch(libraries -> libraries.mpiName().isPresent()));
    }

    /** The architecture of the launcher's daemon, which may be wider than the program's. */
    public Optional<String> daemonArch() {
        return Optional.ofNullable(mpi)
                .flatMap(each -> Elf.read(system, each.daemon()))
                .map(Elf::arch);
    }

    /** The architecture that nodes must be able to run, or empty if any will do. */
    public Optional<String> arch() {
        return Stream.concat(binaries.keySet().stream(), Stream.ofNullable(mpi).map(Installation::daemon))
                .flatMap(file -> Elf.read(system, file).stream())
                .map(Elf::arch)
                .findFirst();
    }

    /** All in which the job may spell the name of a file or a variable: its words, its programs and its scripts. */
    public String text(List<String> command) {
        Stream<Path> files = Stream.of(
                        Stream.concat(Stream.of(program), others.stream())
                                .filter(each -> !each.isInterpreter())
                                .map(Program::file),
                        script.stream(),
                        binaries.keySet().stream(),
                        pythonModules.stream().filter(system::isFile))
                .flatMap(each -> each);
        StringBuilder text = new StringBuilder(String.join("\n", command));
        files.distinct()
                .forEach(file ->
                        text.append('\n').append(system.text(file, Math.max(0, MAX_TEXT_BYTES - text.length()))));
        return text.toString();
    }
}
