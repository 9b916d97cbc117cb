/**
 * This package finds a program's MPI, and knows each launcher's flags, files and quirks.
 *
 * <p><b>Life cycle.</b> Before a job runs, {@link potluck.mpi.Inspector} reads its program into an {@link
 * potluck.mpi.Inspection}, which names the {@link potluck.mpi.Installation}. For each launch, that family's {@link
 * potluck.mpi.Launcher} makes the command line and the hostfile, or {@link potluck.mpi.PmiLaunch} does without them.
 * What was learned from a file stays in a {@link potluck.mpi.Memo} until the file changes. The libraries that ranks
 * preload are compiled once, into the user's cache.
 *
 * <p><b>Threads.</b> It starts none. A call blocks its caller while helper programs such as {@code ldd} run, each under
 * a deadline. Callers that need the same library compiled take turns.
 */
@NullMarked
package potluck.mpi;

import org.jspecify.annotations.NullMarked;
