package potluck.dialect;

import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import potluck.core.ExitStatus;
import potluck.core.Failure;
import potluck.core.allocation.Outcome;

/** The states of Slurm's jobs. A pool's jobs are only ever in those before {@link #SUSPENDED}; tools ask for the others too. */
enum SlurmState {
    PENDING("PD"),
    RUNNING("R"),
    COMPLETED("CD"),
    CANCELLED("CA"),
    FAILED("F"),
    TIMEOUT("TO"),
    NODE_FAIL("NF"),
    SUSPENDED("S"),
    COMPLETING("CG"),
    CONFIGURING("CF"),
    PREEMPTED("PR"),
    BOOT_FAIL("BF"),
    DEADLINE("DL"),
    OUT_OF_MEMORY("OOM"),
    REQUEUED("RQ"),
    RESIZING("RS"),
    REVOKED("RV"),
    SPECIAL_EXIT("SE"),
    STOPPED("ST");

    final String code;

    SlurmState(String code) {
        this.code = code;
    }

    static SlurmState after(Outcome outcome, boolean hasStarted) {
        Failure failure = outcome.failure();
        if (outcome.status() == 0) return COMPLETED;
        if (outcome.state().equals("cancelled") || failure == null) return CANCELLED;
        if (outcome.isOwnStatus()) return FAILED;
        if (!hasStarted && failure.problem().equals(Outcome.DID_NOT_RUN)) return CANCELLED;
        return switch (outcome.status()) {
            case ExitStatus.TIMED_OUT -> TIMEOUT;
            case ExitStatus.TRY_AGAIN -> NODE_FAIL;
            default -> FAILED;
        };
    }

    /** Throws {@link BadOption}. */
    static Set<SlurmState> named(List<String> words) {
        Set<SlurmState> states = EnumSet.noneOf(SlurmState.class);
        for (String word : words) {
            List<SlurmState> found = Stream.of(values())
                    .filter(state -> Stream.of("all", state.name(), state.code).anyMatch(word::equalsIgnoreCase))
                    .toList();
            if (found.isEmpty())
                throw BadOption.wrong(
                        "Invalid job state specified: " + word, "name states such as PENDING, R or COMPLETED, or all");
            states.addAll(found);
        }
        return states;
    }

    boolean hasEnded() {
        return this != PENDING && this != RUNNING;
    }
}
