package potluck.coordinator.attempt;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import potluck.core.allocation.Outcome;

/** What goes on in an attempt after its launch. */
public interface Running {
    void signal(int number);

    /** The result completes when the workers may be asked for their results. */
    CompletableFuture<?> end(Duration grace);

    /** After the end: adds what was seen of the ranks. Only this may block. */
    Outcome conclude(Outcome outcome);
}
