package potluck.core.job;

import java.util.List;
import java.util.Optional;

/** How far a job had come when its agent ended, by the milestones in its journal. */
public final class Progress {
    private static final int MAX_COMEBACKS = 20;

    private int launches;
    private int comebacks;
    private boolean running;
    private boolean ranksEnded;

    public void add(Milestone milestone) {
        switch (milestone) {
            case LAUNCHED -> {
                launches++;
                running = true;
            }
            case RANKS_ENDED -> ranksEnded = true;
            case REQUEUED -> {
                running = false;
                ranksEnded = false;
            }
            case CAME_BACK -> comebacks++;
        }
    }

    public int launches() {
        return launches;
    }

    /** To run it again would be to run it twice. */
    public boolean ranksHaveEnded() {
        return ranksEnded;
    }

    /** What to write to the journal before the job is taken up, or empty if it is lost. It {@code goesOn} if its ranks have outlived the agent. */
    public Optional<List<Milestone>> afterRestart(boolean goesOn, boolean mayRunAgain) {
        if (ranksEnded) return Optional.empty();
        if (!running || goesOn) return Optional.of(List.of());
        return mayRunAgain && comebacks < MAX_COMEBACKS
                ? Optional.of(List.of(Milestone.CAME_BACK, Milestone.REQUEUED))
                : Optional.empty();
    }
}
