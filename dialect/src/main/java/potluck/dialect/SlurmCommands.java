package potluck.dialect;

import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import potluck.core.ExitStatus;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.platform.Causes;
import potluck.protocol.local.Invocation;

/** Answers those of Slurm's commands that submit no job. */
public final class SlurmCommands {
    /** The one whose output they have. */
    static final String RELEASE = "22.05.8";

    /** Tools read its second word. */
    static final String VERSION = "slurm " + RELEASE + " (imitated by potluck)\n";

    private static final int FAILED = 1;
    private static final int UNKNOWN_OPTION = 255;

    private SlurmCommands() {}

    /** What it prints. Empty if the command is to explain its own usage. */
    public static Optional<String> answer(Invocation typed, SlurmPool pool) {
        if (asksForVersion(typed)) return Optional.of(VERSION);
        try {
            return switch (typed.verb()) {
                case SQUEUE -> answer(new SlurmQuery(typed, Squeue.OPTIONS, pool), Squeue::answer);
                case SACCT -> answer(new SlurmQuery(typed, Sacct.OPTIONS, pool), Sacct::answer);
                case SCANCEL -> answer(new SlurmQuery(typed, Scancel.OPTIONS, pool), Scancel::answer);
                case SINFO -> answer(new SlurmQuery(typed, Sinfo.OPTIONS, pool), Sinfo::answer);
                default -> answer(new SlurmQuery(typed, Scontrol.OPTIONS, pool), Scontrol::answer);
            };
        } catch (BadOption e) {
            throw e.at(typed.verb().word() + " failed");
        } catch (IllegalArgumentException e) {
            throw BadOption.wrong(Causes.of(e), "mend the value")
                    .at(typed.verb().word() + " failed");
        }
    }

    private static Optional<String> answer(SlurmQuery query, Function<SlurmQuery, String> command) {
        if (query.has("--help")) return Optional.empty();
        return Optional.of(query.has("--version") ? VERSION : command.apply(query));
    }

    /** Whether it is one for {@link #answer}. */
    public static boolean answers(Invocation typed) {
        return typed.verb().isSlurmQuery() || asksForVersion(typed);
    }

    private static boolean asksForVersion(Invocation typed) {
        return typed.verb().isSlurms() && String.join(" ", typed.arguments()).matches("-V|--version");
    }

    /** With the status that Slurm's command of that name has for it. */
    public static FailureException asSlurms(Invocation.Verb verb, FailureException refusal) {
        Failure said = refusal.failure();
        if (!verb.isSlurms() || said.status() == ExitStatus.INTERRUPTED) return refusal;
        boolean isUnknown = !verb.isSlurmQuery() && said.cause().startsWith(BadOption.NO_SUCH_OPTION);
        return new Failure(said.problem(), said.cause(), said.remedy(), isUnknown ? UNKNOWN_OPTION : FAILED)
                .exception();
    }

    /** Tools look for these words. */
    static BadOption noSuchJob(List<String> ids) {
        return BadOption.wrong("Invalid job id specified: " + String.join(", ", ids), "see `sacct`");
    }
}
