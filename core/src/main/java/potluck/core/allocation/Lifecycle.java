package potluck.core.allocation;

import java.util.List;

/** A state machine that takes ranks from their slots to an outcome. Only one thread at a time may call it. */
public sealed interface Lifecycle permits Allocation, InnerStep {
    /** {@code nowMillis} is from a local clock that never goes back. After the end, every event is ignored. */
    List<AllocationEffect> step(AllocationEvent event, long nowMillis);

    /** When to deliver {@link AllocationEvent.Tick}, or {@link Long#MAX_VALUE} if never. Any step may change it. */
    long nextDeadlineMillis();
}
