package potluck.core.reservation;

import java.util.Objects;
import potluck.core.JobId;

/** One try at starting a job. Numbers rise from 1, and a try whose commit fails uses one up without a start. */
public record Attempt(JobId job, int number) {
    public Attempt {
        Objects.requireNonNull(job, "job");
        Bounds.require("attempt", number, 1, Integer.MAX_VALUE);
    }

    Attempt next() {
        return new Attempt(job, number + 1);
    }

    @Override
    public String toString() {
        return job + "." + number;
    }
}
