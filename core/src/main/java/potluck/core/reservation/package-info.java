/**
 * Reserving slots without a scheduler: events go into {@link potluck.core.reservation.Reservations}, and effects come
 * out. {@code docs/developers/protocol.md} explains the protocol.
 */
@NullMarked
package potluck.core.reservation;

import org.jspecify.annotations.NullMarked;
