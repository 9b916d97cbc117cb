/**
 * This package turns the words of potluck's commands, of Slurm's, of batch scripts and of {@code mpiexec} into a job's
 * specification. {@link potluck.dialect.SlurmCommands} answers those of Slurm's commands that submit nothing.
 *
 * <p><b>Life cycle.</b> {@link potluck.dialect.JobCalls} reads a command once, when it arrives. Another command's
 * options and a script's {@link potluck.dialect.Directives} are gathered in a {@link potluck.dialect.Translation}, and
 * {@link potluck.dialect.SpecMaker} makes the specification from the result. Only a cache of parsed options outlasts
 * the call.
 *
 * <p><b>Threads.</b> It starts none. A call runs on the thread of its command, and may block on a script or on the
 * command's input. Any number may run at once.
 */
@NullMarked
package potluck.dialect;

import org.jspecify.annotations.NullMarked;
