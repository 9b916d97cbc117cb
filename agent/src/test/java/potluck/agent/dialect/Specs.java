package potluck.agent.dialect;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import potluck.protocol.local.Invocation;
import potluck.protocol.local.RunOptions;
import potluck.protocol.spec.JobSpec;

/** The specifications of jobs, as {@code potluck run} makes them. */
public final class Specs {
    private Specs() {}

    public static JobSpec of(List<String> words) {
        return in(Path.of("/"), words);
    }

    public static JobSpec in(Path directory, List<String> words) {
        Invocation typed =
                new Invocation(Invocation.Verb.RUN, words, directory, Map.of(), 022, 8 << 20, 0, false, false);
        return new SpecMaker(RunOptions.parse(words), typed, typed).job(() -> false, null);
    }
}
