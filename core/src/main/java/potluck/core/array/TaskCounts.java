package potluck.core.array;

import potluck.core.Text;

/** How far an array is. A task is {@code returning} from its success until its files are safe, and {@code done} from then on. */
public record TaskCounts(int total, int waiting, int running, int returning, int done, int failed) {
    public static TaskCounts allWaiting(int total) {
        return new TaskCounts(total, total, 0, 0, 0, 0);
    }

    /** Once the array has ended, whatever was under way is still to be done. */
    public TaskCounts atRest() {
        return new TaskCounts(total, waiting + running + returning, 0, 0, done, failed);
    }

    public String describe() {
        return done + " of " + Text.count(total, "task") + " done" + more(returning, "returning files")
                + more(running, "running") + more(failed, "failed");
    }

    private static String more(int count, String what) {
        return count > 0 ? ", " + count + " " + what : "";
    }
}
