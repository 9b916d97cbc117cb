package potluck.mpi;

import java.util.Optional;
import java.util.Set;

/** The two kinds of MPI library. A launcher of one kind cannot start programs of the other. */
public enum Lineage {
    /** Also MVAPICH and Intel MPI. */
    MPICH("MPICH", "mpich"),
    OPEN_MPI("Open MPI", "openmpi-bin");

    final String title;
    final String debianPackage;

    Lineage(String title, String debianPackage) {
        this.title = title;
        this.debianPackage = debianPackage;
    }

    /** MPICH has kept version 12 of its library since 2013, and Open MPI has used 20 and up since 2016. */
    static Optional<Lineage> of(String libraryName) {
        if (libraryName.matches("libmpich\\.so.*|libmpi\\.so\\.(0|12)|libmpi_abi\\.so.*")) return Optional.of(MPICH);
        return libraryName.startsWith("libmpi.so") ? Optional.of(OPEN_MPI) : Optional.empty();
    }

    /** Both kinds use the standard ABI's name, and version 0. Then only what the library loads tells them apart. */
    static Optional<Lineage> of(String libraryName, Set<String> loadedWithIt) {
        boolean eitherKind = libraryName.matches("libmpi\\.so\\.0|libmpi_abi\\.so.*");
        return eitherKind && loadedWithIt.stream().anyMatch(name -> name.matches("libopen(-pal|_mpi)\\.so.*"))
                ? Optional.of(OPEN_MPI)
                : of(libraryName);
    }
}
