package potluck.submit;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import potluck.core.Failure;
import potluck.core.Table;
import potluck.protocol.local.Request;
import potluck.protocol.local.ShareReach;

@Command(
        name = "share",
        description = "Set up, check or remove the NFS share.",
        synopsisSubcommandLabel = "COMMAND",
        subcommands = {ShareCommand.Setup.class, ShareCommand.Check.class, ShareCommand.Remove.class},
        footerHeading = "%nExample:%n",
        footer = {"  sudo potluck share setup", "  potluck share status"})
final class ShareCommand extends Subcommand {
    @Override
    public Integer call() {
        throw Failure.usage(
                        "wrong usage of `potluck share`",
                        "it needs one of setup, status and remove",
                        "see `potluck share --help`")
                .exception();
    }

    @Command(
            name = "setup",
            description = "As root: export this node's share over NFS, and mount peers' on demand.",
            footerHeading = "%nExample:%n",
            footer = "  sudo potluck share setup --network 192.168.0.0/24")
    static final class Setup extends Subcommand {
        @Option(
                names = "--network",
                paramLabel = "CIDR",
                description = "Who may read the export (default: the pool's network).")
        @Nullable
        String network;

        @Option(
                names = "--user",
                paramLabel = "USER",
                description = "Whose agent writes the share (default: who ran sudo).")
        @Nullable
        String user;

        @Option(names = "--client-only", description = "Only mount peers' exports; needs no NFS server here.")
        boolean clientOnly;

        @Option(names = "--dry-run", description = "Show what would be done.")
        boolean dryRun;

        @Override
        public Integer call() {
            if (clientOnly && (network != null || user != null)) {
                throw Failure.usage(
                                "wrong usage of `potluck share setup`",
                                "--network and --user are for the export, which --client-only leaves out",
                                "give one or the other")
                        .exception();
            }
            (clientOnly ? NfsShare.clientOnly() : NfsShare.exporting(home, network, user))
                    .setUp(dryRun, System.out::println);
            return 0;
        }
    }

    @Command(
            name = "remove",
            description = "As root: undo `share setup`.",
            footerHeading = "%nExample:%n",
            footer = "  sudo potluck share remove")
    static final class Remove extends Subcommand {
        @Option(names = "--dry-run", description = "Show what would be done.")
        boolean dryRun;

        @Override
        public Integer call() {
            NfsShare.remove(dryRun, System.out::println);
            return 0;
        }
    }

    @Command(
            name = "status",
            description = "Show which nodes can really read this node's share.",
            footerHeading = "%nExample:%n",
            footer = "  potluck share status")
    static final class Check extends Subcommand {
        @Option(names = "--json", description = "Print JSON.")
        boolean json;

        @Override
        public Integer call() {
            ShareReach[] nodes = agent.call(new Request.ShareStatus(), ShareReach[].class);
            if (json) return printJson(nodes);
            Table table = new Table("NODE", "FILES", "DETAIL");
            for (ShareReach node : nodes) table.row(node.node(), node.readable() ? "nfs" : "staged", node.detail());
            System.out.print(table.text());
            return 0;
        }
    }
}
