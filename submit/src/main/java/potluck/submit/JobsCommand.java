package potluck.submit;

import potluck.protocol.local.Invocation;

import java.util.Objects;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import potluck.core.Table;
import potluck.protocol.local.JobSummary;
import potluck.protocol.local.Request;

@Command(
        name = "jobs",
        description = "List the pool's waiting and running jobs, oldest first.",
        footerHeading = "%nExample:%n",
        footer = "  potluck jobs --all")
final class JobsCommand extends Subcommand {
    @Option(
            names = {"-a", "--all"},
            description = "Also this node's finished jobs.")
    boolean all;

    @Option(names = "--json", description = "Print JSON.")
    boolean json;

    @Override
    public Integer call() {
        agent.send(new Request.Show(Invocation.Verb.JOBS, json, all, "")); return 0; } }
