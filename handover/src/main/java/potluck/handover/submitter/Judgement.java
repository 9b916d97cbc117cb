package potluck.handover.submitter;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.core.RawText;
import potluck.core.Text;
import potluck.core.allocation.Outcome;
import potluck.core.workspace.Access;
import potluck.core.workspace.Permissions;
import potluck.core.workspace.Rules;
import potluck.core.workspace.Subject;
import potluck.core.workspace.Verdict;
import potluck.handover.link.HandOverTerms;
import potluck.platform.RawPaths;
import potluck.platform.host.Commands;
import potluck.protocol.local.JobSummary;

/** Decides how a job has ended that ran on a snapshot, now that the user's own files can be seen. */
final class Judgement {
    private static final int MOST_NAMED = 5;

    private Judgement() {}

    /** The paths in {@code missed} that the job would have found here, and would have had to ask for. */
    static List<String> withheld(HandedJob job, Path missed) throws IOException {
        Permissions rules = job.reach().rules();
        byte[] bytes = Files.exists(missed) ? Files.readAllBytes(missed) : new byte[0];
        return Stream.of(RawText.decode(bytes, 0, bytes.length).split("\0", -1))
                .distinct()
                .filter(path -> path.equals(HandOverTerms.TOO_MANY)
                        || (path.startsWith("/")
                                && wasHere(RawPaths.of(path), job.atNanos())
                                && Set.of(Verdict.ASK, Verdict.REFUSE)
                                        .contains(Rules.decide(rules, Access.READ, Subject.at(path)))))
                .toList();
    }

    /** Java 17 cannot tell when a file was made. Where the file system cannot either, it may have been here. */
    private static boolean wasHere(Path path, long atNanos) {
        Commands.Result born = Files.exists(path, LinkOption.NOFOLLOW_LINKS)
                ? Commands.run("stat", "--format=%W", "--", path.toString())
                : null;
        return born != null
                && (!born.output().matches("\\d{1,12}")
                        || Long.parseLong(born.output()) <= TimeUnit.NANOSECONDS.toSeconds(atNanos));
    }

    /** {@code failed} are the jobs that have ended badly here. */
    static Outcome of(HandedJob job, List<String> withheld, Set<JobId> failed, String taker) {
        JobSummary last = job.summary();
        Outcome own = new Outcome(last.state(), Objects.requireNonNull(last.exitCode()), last.failure());
        if (own.state().equals("cancelled")) return own;
        if (!withheld.isEmpty()) {
            String first = Text.shellWord(withheld.get(0));
            return Outcome.failed(
                    withheld.get(0).equals(HandOverTerms.TOO_MANY)
                            ? Failure.cannot(
                                    "cannot tell whether the job has missed a file of yours on " + taker,
                                    "it looked for too many that were not there",
                                    "run it without --hand-to")
                            : Failure.cannot(
                                    "the job has missed " + some(withheld, ", ") + " on " + taker,
                                    "this machine has that, but the job had not been given it, so its results may be wrong",
                                    "run `potluck allow " + first
                                            + "`, and then the job again\nor allow it for one job, with --input "
                                            + first));
        }
        if (own.status() != 0) return own;
        Optional<JobId> before = job.needs().stream().filter(failed::contains).findFirst();
        if (before.isPresent())
            return Outcome.failed(Failure.cannot(
                    "the job should not have run",
                    "it was to wait for job " + before.get() + " to succeed, which turned out here not to have",
                    "see `potluck why " + before.get() + "`"));
        return job.setAside().isEmpty()
                ? own
                : Outcome.failed(Failure.cannot(
                        "some of the job's results could not have their places",
                        some(job.setAside(), "\n"),
                        "compare them with yours, and keep what you want"));
    }

    private static String some(List<String> all, String between) {
        return all.stream().limit(MOST_NAMED).collect(Collectors.joining(between))
                + (all.size() > MOST_NAMED ? between + "and " + (all.size() - MOST_NAMED) + " more" : "");
    }
}
