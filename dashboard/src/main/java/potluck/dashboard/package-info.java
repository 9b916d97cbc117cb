/**
 * This package serves a read-only web page of the pool, and its Prometheus metrics.
 *
 * <p><b>Life cycle.</b> {@link potluck.dashboard.Dashboard} listens on loopback from when a command opens it until the
 * agent stops. {@link potluck.dashboard.Site} answers each request, and {@link potluck.dashboard.PoolSampler} asks the
 * pool only when its last view has grown old.
 *
 * <p><b>Threads.</b> It has none until it is opened. Then the JDK's HTTP server has threads of its own for accepting
 * and for timeouts, and each of at most 64 connections borrows one from the scheduler. Requests take turns at the
 * sampler, and so share a look at the pool. {@link potluck.dashboard.Deadlocks} borrows one more for each job of
 * another node that it is asking about.
 */
@NullMarked
package potluck.dashboard;

import org.jspecify.annotations.NullMarked;
