/** Reads the words of Slurm's commands, of batch scripts and of {@code mpiexec}, and turns them into options of {@code run}. */
@NullMarked
package potluck.dialect;

import org.jspecify.annotations.NullMarked;
