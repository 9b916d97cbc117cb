/**
 * This package is this node's side of other nodes' jobs.
 *
 * <p><b>Life cycle.</b> {@link potluck.worker.Worker} makes a {@link potluck.worker.WorkerSession} for each order. The
 * session passes {@link potluck.worker.Admission}, joins the job's network, gets its files by {@link
 * potluck.worker.Staging} and {@link potluck.worker.JobMounts}, and says that it is ready. It then runs each step as a
 * {@link potluck.worker.GuestStep}, and sends the results of any copies when it is asked.
 * A job that outlives an agent waits in {@link potluck.worker.ParkedJobs} for its
 * next session. {@link potluck.worker.Courier} delivers the results whose submitter was away.
 *
 * <p><b>Threads.</b> A session has the thread of its stream, which reads the submitter's orders, a queue for slow work,
 * and a timer that shows life. Steps and mounts borrow threads of their own. Timers watch the volunteer's limits and
 * drive the courier.
 */
@NullMarked
package potluck.worker;

import org.jspecify.annotations.NullMarked;
