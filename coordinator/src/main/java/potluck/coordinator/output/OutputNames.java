package potluck.coordinator.output;

import java.util.Optional;
import java.util.SplittableRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import potluck.core.JobId;

/**
 * What the signs in the name of an output file stand for, as in Slurm.
 *
 * @param job for a task, its own id
 * @param task negative outside an array
 * @param step negative outside a step
 */
public record OutputNames(JobId array, String job, int task, int step, String name, String user) {
    private static final Pattern SIGN = Pattern.compile("%(\\d{0,2})(.)");
    private static final int MAX_WIDTH = 10;
    private static final int LOWEST_TASK_ID = 100_000_000;
    private static final int TASK_IDS = Integer.MAX_VALUE - LOWEST_TASK_ID;
    // Slurm's word for no number.
    private static final String NO_TASK = "4294967294";

    /** Where one rank runs. {@code node} counts from 0. */
    public record Writer(int rank, int node, String nodeName) {}

    public static OutputNames ofJob(JobId id, String name, String user) {
        return new OutputNames(id, id.value(), -1, -1, name, user);
    }

    /**
     * A task's id is a number that fits in 31 bits, as a seed must. It is above the id of any job, and differs from
     * that of every other task of its array.
     */
    public OutputNames ofTask(int number) {
        long start = new SplittableRandom(array.value().hashCode()).nextInt(TASK_IDS);
        return new OutputNames(
                array, Long.toString(LOWEST_TASK_ID + (start + number) % TASK_IDS), number, -1, name, user);
    }

    public OutputNames ofStep(int number) {
        return new OutputNames(array, job, task, number, name, user);
    }

    public String expand(String pattern, Writer writer) {
        if (pattern.contains("\\")) return pattern.replace("\\", "");
        return SIGN.matcher(pattern).replaceAll(sign -> {
            String value = valueOf(sign.group(2).charAt(0), writer).orElse(sign.group());
            boolean pads = !sign.group(1).isEmpty() && value.matches("\\d+") && "AajJnst".contains(sign.group(2));
            int width = pads ? Math.min(MAX_WIDTH, Integer.parseInt(sign.group(1))) : 0;
            return Matcher.quoteReplacement("0".repeat(Math.max(0, width - value.length())) + value);
        });
    }

    private Optional<String> valueOf(char sign, Writer writer) {
        return Optional.ofNullable(
                switch (sign) {
                    case '%' -> "%";
                    case 'A' -> array.value();
                    case 'a' -> task < 0 ? NO_TASK : Integer.toString(task);
                    case 'j' -> job;
                    case 'J' -> step < 0 ? job : job + "." + step;
                    case 's' -> step < 0 ? "batch" : Integer.toString(step);
                    case 'x' -> name;
                    case 'u' -> user;
                    case 'N' -> writer.nodeName();
                    case 'n' -> Integer.toString(writer.node());
                    case 't' -> Integer.toString(writer.rank());
                    default -> null;
                });
    }

    /** Whether no two tasks of an array get one name from it. */
    static boolean isForEachTask(String pattern) {
        return !pattern.contains("\\")
                && SIGN.matcher(pattern).results().anyMatch(sign -> "ajJ".contains(sign.group(2)));
    }
}
