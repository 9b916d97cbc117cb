package potluck.coordinator;

import java.util.HashMap;
import java.util.Map;

/**
 * Moves the times in one peer's answers to this node's clock. A time that was in the answer before is moved as it was
 * then, so neither a slow answer nor the setting of the peer's clock changes a job's age.
 */
final class PeerTimes {
    private Map<Long, Long> earlier = Map.of();
    private Map<Long, Long> latest = new HashMap<>();
    private long theirNow;
    private long ourNow;

    /** Call it for each answer, with one moment as each of the two clocks has it. */
    void answered(long theirMillis, long ourMillis) {
        earlier = latest;
        latest = new HashMap<>();
        theirNow = theirMillis;
        ourNow = ourMillis;
    }

    /** Never in the future. */
    long ours(long theirMillis) {
        return latest.computeIfAbsent(
                theirMillis, time -> earlier.getOrDefault(time, ourNow - Math.max(0, theirNow - time)));
    }
}
