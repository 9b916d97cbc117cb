package potluck.submit;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import potluck.core.Failure;
import potluck.core.NodeId;
import potluck.core.Text;
import potluck.platform.RawPaths;
import potluck.protocol.local.NodeSummary;
import potluck.protocol.local.Request;
import potluck.protocol.local.StaffMember;
import potluck.submit.course.Assignment;
import potluck.submit.course.CapturedRuns;
import potluck.submit.course.Grades;
import potluck.submit.course.Grading;
import potluck.submit.course.HandIn;

@Command(
        name = "grade",
        sortOptions = false,
        description = "Build and run each submission in the sandbox, and check it against an assignment's cases.",
        footerHeading = "%nExample:%n",
        footer = "  potluck grade pi.toml handins/*")
final class GradeCommand extends Subcommand {
    @Parameters(index = "0", paramLabel = "ASSIGNMENT", description = "A TOML file, with a [[case]] for each run.")
    String assignmentFile = "";

    @Parameters(
            index = "1..*",
            arity = "1..*",
            paramLabel = "SUBMISSION",
            description = "A student's directory, or single file.")
    List<String> submissions = new ArrayList<>();

    @Option(names = "--output", paramLabel = "DIR", description = "Where the results go (default: grades).")
    String output = "grades";

    @Option(
            names = "--on",
            split = ",",
            paramLabel = "NAME",
            description = "Use these nodes (default: this one and the staff's).")
    List<String> on = new ArrayList<>();

    @Option(
            names = "--anyone",
            description = "Use all nodes. Their owners can then read the submissions, and forge results.")
    boolean anyone;

    @Override
    public Integer call() throws IOException, InterruptedException {
        Assignment assignment = Assignment.read(Path.of(assignmentFile));
        Path results = RawPaths.real(Path.of(output).toAbsolutePath());
        List<HandIn> handIns = HandIn.of(
                submissions,
                Stream.concat(assignment.secrets().stream(), Stream.of(results)).toList());
        List<NodeSummary> nodes = chosenNodes();
        List<String> names = nodes.stream().map(NodeSummary::name).toList();
        tell("Grading " + Text.count(handIns.size(), "submission") + " on " + String.join(", ", names) + ".");
        Grades grades = new Grading(
                        assignment,
                        new CapturedRuns("grade", agent::jobNamed, Subcommand::tell),
                        List.of("--on", String.join(",", names)),
                        results,
                        Subcommand::tell)
                .grade(handIns, nodes.stream().mapToInt(NodeSummary::slots).sum());
        System.out.print(grades.tables());
        grades.setAsideEarlier(results)
                .ifPresent(kept ->
                        tell("Kept the earlier table, which has other submissions, as " + kept.getFileName() + "."));
        grades.write(results);
        tell("Wrote " + Path.of(output, "grades.csv") + ". Each submission's output and results.json are in "
                + Path.of(output, "results") + ".");
        if (grades.ungraded().isEmpty()) return 0;
        throw Failure.tryAgain(
                        "did not grade " + String.join(", ", grades.ungraded()),
                        "the pool could not run some of their jobs; grades.csv says why",
                        "mend that, and grade those  again")
                .exception();
    }

    private List<NodeSummary> chosenNodes() {
        List<NodeId> staff = Stream.of(agent.call(new Request.ListStaff(), StaffMember[].class))
                .map(StaffMember::id)
                .toList();
        List<NodeSummary> chosen = Stream.of(agent.call(new Request.ListNodes(), NodeSummary[].class))
                .filter(node ->
                        on.isEmpty() ? (anyone || node.self() || staff.contains(node.id())) : on.contains(node.name()))
                .filter(node -> node.slots() > 0 && node.sandbox())
                .toList();
        if (!chosen.isEmpty()) return chosen;
        throw Failure.cannot(
                        "there is no node to grade on",
                        "none of " + (on.isEmpty() ? anyone ? "the pool's" : "the staff's" : "those")
                                + " nodes is on, lends slots and has the sandbox",
                        "see `potluck nodes`, and name some with --on")
                .exception();
    }
}
