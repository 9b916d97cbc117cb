package potluck.submit;

import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import potluck.core.Table;
import potluck.protocol.local.NodeSummary;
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
        NodeSummary[] nodes = agent.call(new Request.ListNodes(), NodeSummary[].class);
        if (json) return printJson(nodes);
        Table table = new Table("NAME", "ADDRESS", "STATE", "SLOTS", "FREE", "ARCH", "PATH", "NOTES");
        for (NodeSummary node : nodes)
            table.row(
                    node.name(),
                    node.address(),
                    node.state(),
                    node.slots(),
                    node.free(),
                    node.arch(),
                    node.describePath(),
                    notes(node));
        System.out.print(table.text());
        return 0;
    }

    private static String notes(NodeSummary node) {
        List<String> notes = new ArrayList<>();
        if (node.self()) notes.add("this node");
        if (node.owner()) notes.add("owner");
        if (!node.sandbox()) notes.add("no sandbox");
        if (!node.answering()) notes.add("not answering");
        node.tags().forEach(tag -> notes.add("#" + tag));
        return String.join(", ", notes);
    }
}
