package potluck.submit;

import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import potluck.core.Failure;
import potluck.protocol.local.Request;

@Command(
        name = "dashboard",
        description = "Print the address of a live web page of the pool, for a browser on this machine.",
        footerHeading = "%nExample:%n",
        footer = "  xdg-open \"$(potluck dashboard)\"")
final class DashboardCommand extends Subcommand {
    @Option(names = "--port", paramLabel = "P", description = "The port on 127.0.0.1. Default: any free one.")
    int port;

    @Override
    public Integer call() {
        if (port < 0 || port > 65535) {
            throw Failure.usage(
                            "wrong usage of `potluck dashboard`",
                            port + " is not a port",
                            "give --port a number from 1024 to 65535, or leave it out")
                    .exception();
        }
        System.out.println(agent.call(new Request.OpenDashboard(port), String.class));
        return 0;
    }
}
