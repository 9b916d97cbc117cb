package potluck.submit;

import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import potluck.protocol.local.Invocation;
import potluck.protocol.local.Request;

@Command(
        name = "nodes",
        description = "List the pool's nodes, as this one sees them.",
        footerHeading = "%nExample:%n",
        footer = "  potluck nodes --json")
final class NodesCommand extends Subcommand {
    @Option(names = "--json", description = "Print JSON.")
    boolean json;

    @Override
    public Integer call() {
        agent.send(new Request.Show(Invocation.Verb.NODES, json, false, ""));
        return 0;
    }
}
