package potluck.core;

/** A job's identity. It is safe to use as a file name and as a shell word. */
public record JobId(String value) implements Comparable<JobId> {
    public JobId {
        Identifiers.require("job id", value);
    }

    @Override
    public int compareTo(JobId other) {
        return value.compareTo(other.value);
    }

    @Override
    public String toString() {
        return value;
    }

    /** The job that users know. The lanes of an array have its id, and a number after a hyphen. */
    public JobId whole() {
        return new JobId(value.replaceFirst("-.*", ""));
    }
}
