/** Finds a program's MPI, and knows each launcher's flags, files and quirks. */
@NullMarked
package potluck.mpi;

import org.jspecify.annotations.NullMarked;
