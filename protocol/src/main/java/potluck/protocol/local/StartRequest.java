package potluck.protocol.local;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;

/**
 * What an agent is started with.
 *
 * @param poolName set to create a pool
 * @param invite set to join one
 * @param options node options to apply and remember, by their keys in the settings file
 */
public record StartRequest(
        @Nullable String poolName, @Nullable String invite, Map<String, List<String>> options, Tenure tenure) {
    /** The agent's one line of answer: exactly one of the two is set. */
    public record Outcome(@Nullable Status status, @Nullable Failure failure) {}
}
