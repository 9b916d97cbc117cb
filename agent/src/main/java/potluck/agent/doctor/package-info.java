/**
 * This package finds what would break or slow a job, whom to blame for it, and how to mend it.
 *
 * <p><b>Life cycle.</b> {@link potluck.agent.doctor.Doctor} lives as long as its agent. For each examination it asks
 * the nodes for a {@link potluck.agent.doctor.SelfReport}, has them probe each other, and gives the facts to the
 * classes that judge them. It keeps the latest report for the dashboard. {@link potluck.agent.doctor.LoneChecks} needs
 * no agent, and runs in the command's own process.
 *
 * <p><b>Threads.</b> An examination blocks the thread of its command, and borrows threads of the scheduler to ask
 * several nodes at once. Rates are measured one at a time.
 */
@NullMarked
package potluck.agent.doctor;

import org.jspecify.annotations.NullMarked;
