package potluck.core.workspace;

/**
 * What is known of the path that a rank wants.
 *
 * @param path with {@link #JOBS_DOT} in place of the dot of each hidden name that the job itself has made
 * @param isJobs whether the job has made what is there, or replaced it whole
 * @param runs whether a change to it could have the submitter run something, as one to a program could
 */
public record Subject(String path, boolean exists, boolean isJobs, boolean runs) {
    /** No name holds it. */
    public static final char JOBS_DOT = '\0';

    /** Something of the user's, of which only the path matters. */
    public static Subject at(String path) {
        return new Subject(path, true, false, false);
    }

    public static Subject missing(String path) {
        return new Subject(path, false, false, false);
    }

    public String realPath() {
        return path.replace(JOBS_DOT, '.');
    }
}
