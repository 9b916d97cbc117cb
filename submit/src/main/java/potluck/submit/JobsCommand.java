package potluck.submit;

import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import potluck.protocol.local.Invocation;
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
        agent.send(new Request.Show(Invocation.Verb.JOBS, json, all, ""));
        return 0;
    }
}
