package potluck.protocol.local;

import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;

/**
 * The agent's code inside a command's own process, for when there is no daemon to ask. A command finds it with
 * {@link java.util.ServiceLoader}. Each {@code environment} says where the agent's home is.
 */
public interface EmbeddedAgent {
    /** Makes this process the agent. Never returns: it fails, or the process ends with the agent. */
    void serve(Map<String, String> environment, StartRequest request, Consumer<Status> onReady);

    /** Checks this machine alone, or else adds to {@code pool}; and checks the invite, if there is one. */
    DoctorReport examine(
            Map<String, String> environment,
            Request.Examine request,
            @Nullable DoctorReport pool,
            @Nullable String invite);

    /** Removes the batch jobs of an agent that has stopped, or says which may be left. */
    Optional<Failure> removeRecruits(Map<String, String> environment);
}
