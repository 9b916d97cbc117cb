package potluck.dialect;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.platform.RawPaths;
import potluck.protocol.spec.JobSpec;

/**
 * What Slurm's commands show of a job's specification. Unlike that, it holds no variables, and so may stay after the job.
 *
 * @param nodes 0 for any number
 * @param memoryBytes on each node or, failing that, for each slot
 * @param tasks those of a batch array
 * @param runsAtHome whether its script or command runs on the submitter, whichever nodes it has
 * @param dependency as Slurm writes it
 */
public record JobTerms(
        @Nullable Duration limit,
        int cpusPerRank,
        int nodes,
        long memoryBytes,
        String directory,
        JobSpec.Streams streams,
        @Nullable String tasks,
        boolean isBatch,
        boolean runsAtHome,
        boolean mayRequeue,
        String dependency,
        @Nullable Long notBefore) {
    public static JobTerms of(JobSpec spec) {
        long perNode = spec.size().resources().perNode().memoryBytes();
        boolean isBatch = spec.task().script() != null;
        return new JobTerms(
                spec.times().limit(),
                spec.size().slotsPerRank(),
                spec.size().nodes(),
                perNode > 0 ? perNode : spec.size().resources().perSlot().memoryBytes(),
                RawPaths.text(spec.origin().directory()),
                spec.streams(),
                isBatch ? spec.start().tasks() : null,
                isBatch,
                spec.task().runsAtHome()
                        && !(isBatch
                                && Objects.requireNonNull(spec.task().script()).followsJob()),
                spec.whyNoRequeue().isEmpty(),
                dependencyOf(spec.start()),
                spec.start().notBefore());
    }

    private static String dependencyOf(JobSpec.Start start) {
        Stream<String> named = Stream.of(
                        Map.entry("afterok:", start.after()),
                        Map.entry("afterany:", start.afterAny()),
                        Map.entry("afternotok:", start.afterFailure()),
                        Map.entry("after:", start.afterStart()))
                .flatMap(kind -> kind.getValue().stream().map(job -> kind.getKey() + job));
        return Stream.concat(named, (start.singleton() ? List.of("singleton") : List.<String>of()).stream())
                .collect(Collectors.joining(","));
    }

    String output() {
        return Objects.requireNonNullElse(streams.output(), "");
    }

    String error() {
        return Objects.requireNonNullElse(streams.error(), output());
    }

    String input() {
        return Objects.requireNonNullElse(streams.input(), "/dev/null");
    }
}
