package potluck.protocol.local;

import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.core.JobId;

/**
 * A row of {@code recruit --list}: one batch job.
 *
 * @param name that of its node, made of the batch system's name and its id there
 * @param machine where the batch system runs it, or ""
 * @param reason the batch system's or the recruit's own words on its state, or ""
 * @param job the job that it was recruited for
 */
public record Recruit(
        String name,
        String system,
        String batchId,
        String state,
        String machine,
        String reason,
        @Nullable JobId job) {
    public static final String QUEUED = "queued";
    public static final String STARTING = "starting";
    public static final String JOINED = "joined";
    public static final String HELD = "held";
    /** It ended without having joined. */
    public static final String FAILED = "failed";

    public static final String LEFT = "left";

    /** The reason of one that its recruiter has removed. */
    public static final String DISMISSED = "it was dismissed";

    public boolean isComing() {
        return state.equals(QUEUED) || state.equals(STARTING);
    }

    public boolean hasJoined() {
        return state.equals(JOINED);
    }

    public boolean wasDismissed() {
        return reason.equals(DISMISSED);
    }

    public boolean isStuck() {
        return state.equals(HELD) || state.equals(FAILED);
    }

    /** Such as "2 joined, 2 queued (no match found)". */
    public static String tally(List<Recruit> recruits) {
        return recruits.stream()
                .collect(Collectors.groupingBy(Recruit::state, TreeMap::new, Collectors.toList()))
                .values()
                .stream()
                .map(alike -> alike.size() + " " + alike.get(0).state
                        + alike.stream()
                                .filter(recruit -> !recruit.reason.isEmpty() && !recruit.isStuck())
                                .map(recruit -> " (" + recruit.reason + ")")
                                .findFirst()
                                .orElse(""))
                .collect(Collectors.joining(", "));
    }

    /** Why the first of {@code recruits} that is stuck will not join. */
    public static Optional<Failure> failureAmong(List<Recruit> recruits) {
        List<Recruit> stuck = recruits.stream().filter(Recruit::isStuck).toList();
        return stuck.stream()
                .findFirst()
                .map(first -> Failure.cannot(
                        "the recruit " + first.name + (first.state.equals(HELD) ? " is held" : " failed")
                                + (first.machine.isEmpty() ? "" : " on " + first.machine)
                                + (stuck.size() > 1 ? ", and " + (stuck.size() - 1) + " more will not join" : ""),
                        first.reason,
                        "mend that, or steer the batch jobs with --batch-option and their agents with --node-option"));
    }
}
