/**
 * This package runs the reservation state machines of {@code core} in a live agent.
 *
 * <p><b>Life cycle.</b> {@link potluck.node.reservation.ReservationLoop} starts with its agent. It turns messages,
 * changes of the pool and deadlines into events, and passes the effects on. {@link potluck.node.reservation.SlotGrants}
 * holds a grant from its commit until its processes are gone, and only then are the slots free. {@link
 * potluck.node.reservation.SavedLeases} keeps the patient ones for an agent that restarts.
 *
 * <p><b>Threads.</b> One thread owns the state machines, and nothing that runs on it may block. Any thread may post an
 * event. Ending processes and saving leases borrow other threads.
 */
@NullMarked
package potluck.node.reservation;

import org.jspecify.annotations.NullMarked;
