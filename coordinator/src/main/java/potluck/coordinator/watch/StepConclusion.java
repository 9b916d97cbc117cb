package potluck.coordinator.watch;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import potluck.coordinator.output.JobOutput;
import potluck.core.Failure;
import potluck.core.Text;
import potluck.core.allocation.Outcome;
import potluck.core.ranks.Mistakes;
import potluck.core.ranks.RankLists;
import potluck.core.ranks.RankState;
import potluck.platform.Causes;
import potluck.platform.RawPaths;
import potluck.protocol.local.Profile;
import potluck.protocol.spec.JobSpec;

/** What {@code --profile}, {@code --trace} and {@code --check} make of the last look at a step's ranks. {@code notices} say why that lacks some. */
record StepConclusion(
        StepFacts facts,
        List<RankState> ranks,
        List<String> notices,
        SourceLines lines,
        JobOutput output,
        Findings findings,
        Set<Failure> printed) {
    private static final int FOUND_MISTAKES = 1;

    private String whyNothing() {
        return notices.isEmpty() ? "no rank got past MPI_Init" : notices.get(0);
    }

    void printProfile() {
        Optional<Profile> profile = Profiles.of(facts, ranks, lines);
        profile.ifPresent(made -> {
            findings.saveProfile(facts.job(), made);
            output.say(made.render());
        });
        if (profile.isEmpty()) output.warn("there is no profile: " + whyNothing());
        else notices.forEach(output::warn);
    }

    /** A job whose trace is missing has not run as asked. */
    Optional<Failure> writeTrace(String typed, StepClocks clocks) {
        Path file = RawPaths.resolve(facts.source().request().origin().directory(), nameOfTrace(typed));
        String problem = "cannot write the trace to " + RawPaths.text(file);
        StepTrace trace = new StepTrace(facts, ranks, clocks, lines);
        // A script's other steps may well be traced.
        if (trace.isEmpty() && facts.isStepOfScript()) return Optional.empty();
        if (trace.isEmpty())
            return Optional.of(Failure.cannot(
                    problem, whyNothing(), "trace a program that is linked to MPI, or leave out --trace"));
        findings.saveTimeline(facts.job(), trace.timeline());
        try {
            trace.write(file);
        } catch (IOException e) {
            return Optional.of(Failure.cannot(problem, Causes.of(e), "free some space, or name another file"));
        }
        notices.forEach(output::warn);
        output.inform(
                "wrote " + nameOfTrace(typed) + "; open it at ui.perfetto.dev, or see the job in `potluck dashboard`");
        return Optional.empty();
    }

    /** Each task, and each step of a script, has a file of its own. */
    private String nameOfTrace(String typed) {
        String part = (facts.task() == null ? "" : "-task" + facts.task())
                + (facts.isStepOfScript() ? "-step" + facts.number() : "");
        int dot = typed.lastIndexOf('.');
        return dot > typed.lastIndexOf('/') + 1 ? typed.substring(0, dot) + part + typed.substring(dot) : typed + part;
    }

    /** Gives them all, and prints those that are new. */
    List<Failure> printMistakes() {
        JobSpec spec = facts.source().request().spec();
        List<Failure> mistakes =
                Mistakes.find(ranks, spec.streams().readers() == JobSpec.Readers.FIRST_RANK, lines::where);
        mistakes.stream().filter(printed::add).forEach(mistake -> output.say(mistake.render()));
        return mistakes;
    }

    /** The failure is for a job that has succeeded otherwise. */
    Optional<Failure> check(Outcome outcome) {
        List<Failure> mistakes = printMistakes();
        List<Integer> unclear = ranks.stream()
                .filter(rank -> !Mistakes.isClear(rank))
                .map(RankState::rank)
                .toList();
        if (ranks.stream().allMatch(rank -> rank.checks() == null)) output.warn("nothing was checked: " + whyNothing());
        else if (!unclear.isEmpty() && outcome.failure() == null)
            output.warn("--check has passed over the messages of " + RankLists.name(unclear) + ", since "
                    + (notices.isEmpty()
                            ? "a call failed or was cancelled, or a second thread has used MPI"
                            : notices.get(0)));
        else if (mistakes.isEmpty() && outcome.failure() == null) output.inform("--check found no mistake");
        if (mistakes.isEmpty()) return Optional.empty();
        return Optional.of(new Failure(
                "--check found " + Text.count(mistakes.size(), "kind") + " of mistake",
                mistakes.get(0).problem().replaceFirst("^mistake: ", "") + (mistakes.size() > 1 ? ", and more" : ""),
                String.join(
                        "\n",
                        Stream.concat(
                                        Stream.of("mend what is named above, since the results may be wrong"),
                                        lines.adviceFor(ranks.stream().flatMap(RankState::places)).stream())
                                .toList()),
                FOUND_MISTAKES));
    }
}
