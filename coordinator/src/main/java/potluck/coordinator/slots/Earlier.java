package potluck.coordinator.slots;

import java.util.List;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.kept.KeptWork;
import potluck.core.reservation.Allotment;
import potluck.core.reservation.Attempt;

/**
 * What an allocation had done before this agent started.
 *
 * @param allotments those of its last attempt, unless that has given them back
 * @param restarts how many of its attempts have run and are over
 * @param running what that attempt has running, if it goes on
 */
public record Earlier(
        Attempt attempt,
        List<Allotment> allotments,
        int restarts,
        @Nullable KeptWork running) {}
