package potluck.core.simulator;

import java.util.List;
import potluck.core.reservation.Effect;
import potluck.core.reservation.Event;
import potluck.core.reservation.Reservations;

/** The boundary between an agent and its state machines, where a test can break the protocol. */
interface Stepper {
    Stepper FAITHFUL = Reservations::step;

    List<Effect> step(Reservations reservations, Event event, long nowMillis);
}
