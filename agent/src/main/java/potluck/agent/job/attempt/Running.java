package potluck.agent.job.attempt;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** What goes on in an attempt after its launch. No method blocks. */
public interface Running {
    void signal(int number);

    /** The result completes when the workers may be asked for their results. */
    CompletableFuture<?> end(Duration grace);
}
