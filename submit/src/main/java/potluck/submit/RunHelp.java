package potluck.submit;

import static picocli.CommandLine.Model.UsageMessageSpec.SECTION_KEY_FOOTER;
import static picocli.CommandLine.Model.UsageMessageSpec.SECTION_KEY_FOOTER_HEADING;
import static picocli.CommandLine.Model.UsageMessageSpec.SECTION_KEY_OPTION_LIST;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import picocli.CommandLine;
import picocli.CommandLine.Help;
import picocli.CommandLine.Model.OptionSpec;

/** Lays out the help of the commands that have the options of {@code run}: examples first, then options by subject. */
final class RunHelp {
    private record Group(String heading, List<String> names) {
        Group(String heading, String names) {
            this(heading, List.of(names.split(" ")));
        }
    }

    /** An option that is in none of these is shown last, under "Other". */
    private static final List<Group> GROUPS = List.of(
            new Group("Usual options", "-n --time --input --writable --live --label --detach --dry-run --help"),
            new Group(
                    "Ranks and what they need",
                    "--each-node --nodes --ranks-per-node --cpus-per-rank --gpus-per-rank --memory-per-rank"
                            + " --memory-per-slot --memory-per-node --exclusive --oversubscribe --overlap"),
            new Group("Where it runs", "--on --exclude --tag --anywhere --network --forward"),
            new Group(
                    "When it starts, and how often",
                    "--wait --array --after --after-any --after-failure --after-start --singleton"),
            new Group("Files and variables", "--copy --shared-dir --sandbox --env --all-env"),
            new Group("Software", "--build --image --software --no-software --mpi --mpiexec-arg"),
            new Group("Input and output", "--name --output --error --append --pty --no-stdin --quiet --verbose"),
            new Group("Finding mistakes and slow parts", "--check --profile --trace --observe"),
            new Group("Long jobs", "--hand-to --retries --patience --checkpoint-signal --no-requeue"),
            new Group("Borrowing nodes", "--condor --slurm --batch-option --node-option"));

    private RunHelp() {}

    static CommandLine arrange(CommandLine command) {
        List<String> examples = List.of(SECTION_KEY_FOOTER_HEADING, SECTION_KEY_FOOTER);
        List<String> sections = new ArrayList<>(command.getHelpSectionKeys());
        sections.removeAll(examples);
        sections.addAll(sections.indexOf(SECTION_KEY_OPTION_LIST), examples);
        command.getHelpSectionMap().put(SECTION_KEY_OPTION_LIST, RunHelp::options);
        return command.setHelpSectionKeys(sections);
    }

    private static String options(Help help) {
        List<OptionSpec> rest = new ArrayList<>(help.commandSpec().options());
        rest.removeIf(OptionSpec::hidden);
        StringBuilder text = new StringBuilder();
        for (Group group : GROUPS) {
            List<OptionSpec> options = group.names().stream()
                    .map(help.commandSpec()::findOption)
                    .filter(Objects::nonNull)
                    .toList();
            rest.removeAll(options);
            text.append(section(help, group.heading(), options));
        }
        return text + section(help, "Other", rest);
    }

    private static String section(Help help, String heading, List<OptionSpec> options) {
        if (options.isEmpty()) return "";
        return "\n" + heading + ":\n"
                + help.optionListExcludingGroups(
                        options, help.createDefaultLayout(), null, help.parameterLabelRenderer());
    }
}
