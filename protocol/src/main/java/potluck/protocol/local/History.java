package potluck.protocol.local;

import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import potluck.core.JobId;
import potluck.core.NodeId;

/**
 * The pool's finished jobs, the oldest first.
 *
 * @param submitters the one that has used most comes first
 * @param silent the members that did not answer, some of whose jobs may be missing
 */
public record History(List<Entry> jobs, List<Total> submitters, List<String> silent) {
    /** It has only what every member could see while the job ran. */
    public record Entry(
            JobId id,
            NodeId node,
            String submitter,
            String user,
            String command,
            @Nullable String name,
            String state,
            int exitCode,
            int n,
            @Nullable Long started,
            long ended,
            double slotSeconds) {}

    /** {@code failed} counts all that did not end with status 0. */
    public record Total(String submitter, NodeId node, int jobs, int failed, double slotSeconds) {}

    public static History of(List<Entry> jobs, List<String> silent) {
        List<Entry> sorted =
                jobs.stream().sorted(Comparator.comparingLong(Entry::ended)).toList();
        List<Total> totals = sorted.stream().collect(Collectors.groupingBy(Entry::node)).values().stream()
                .map(its -> new Total(
                        its.get(its.size() - 1).submitter(),
                        its.get(0).node(),
                        its.size(),
                        (int) its.stream().filter(job -> job.exitCode() != 0).count(),
                        its.stream().mapToDouble(Entry::slotSeconds).sum()))
                .sorted(Comparator.comparingDouble(Total::slotSeconds)
                        .reversed()
                        .thenComparing(Total::submitter))
                .toList();
        return new History(sorted, totals, silent);
    }
}
