package potluck.dialect;

import java.util.List;
import java.util.stream.Collectors;
import potluck.core.Failure;
import potluck.core.Text;
import potluck.platform.Causes;
import potluck.protocol.local.Invocation;

/** The one use of {@code scontrol} that scripts have for their own job: to list its nodes. */
public final class Scontrol {
    private Scontrol() {}

    public static String answer(Invocation invocation) {
        List<String> words = invocation.arguments();
        if (words.size() < 2
                || words.size() > 3
                || !words.get(0).equals("show")
                || !words.get(1).matches("hostnames?"))
            throw Failure.cannot(
                            "cannot run scontrol " + Text.shellWords(words),
                            "in a potluck job it knows only `scontrol show hostnames`",
                            "see `potluck jobs --json`")
                    .exception();
        try {
            String list =
                    words.size() == 3 ? words.get(2) : invocation.environment().getOrDefault("SLURM_JOB_NODELIST", "");
            return SlurmValues.hosts(list).stream().map(name -> name + "\n").collect(Collectors.joining());
        } catch (IllegalArgumentException e) {
            throw Failure.usage("wrong usage of `scontrol`", Causes.of(e), "give it $SLURM_JOB_NODELIST")
                    .exception();
        }
    }
}
