/** The {@code potluck} and {@code mpi_submit} commands: they parse, call the local agent, and print. */
@NullMarked
package potluck.submit;

import org.jspecify.annotations.NullMarked;
