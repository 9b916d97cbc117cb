package potluck.protocol.local;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** How many times a job runs, and which other jobs it waits for. */
public final class StartOptions {
    @Option(
            names = "--array",
            order = 200,
            paramLabel = "LIST[%N]",
            description =
                    "One task for each number in 1-100, 0-90:10 or 1,4,9, at most N at a time. @FILE reads the list from a file. Each sees POTLUCK_TASK.")
    public @Nullable String array;

    @Option(
            names = "--after",
            order = 201,
            paramLabel = "JOB",
            description = "Start when that job has succeeded, and fail if it fails; repeatable.")
    public List<String> after = new ArrayList<>();

    @Option(names = "--after-any", order = 202, paramLabel = "JOB", description = "Start when it has ended in any way.")
    public List<String> afterAny = new ArrayList<>();

    @Option(names = "--after-failure", order = 203, paramLabel = "JOB", description = "Start only if it fails.")
    public List<String> afterFailure = new ArrayList<>();

    @Option(names = "--after-start", order = 204, paramLabel = "JOB", description = "Start when it has started.")
    public List<String> afterStart = new ArrayList<>();

    @Option(
            names = "--singleton",
            order = 205,
            description = "Start when your earlier jobs of the same --name have ended.")
    public boolean singleton;

    public boolean waitsForJobs() {
        return singleton
                || !Stream.of(after, afterAny, afterFailure, afterStart).allMatch(List::isEmpty);
    }
}
