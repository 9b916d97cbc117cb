package potluck.submit;

import java.util.List;
import java.util.Objects;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import potluck.core.Quantities;
import potluck.core.Table;
import potluck.core.Text;
import potluck.platform.time.Clock;
import potluck.protocol.local.Guest;
import potluck.protocol.local.Lending;
import potluck.protocol.local.NodeSummary;
import potluck.protocol.local.Request;
import potluck.protocol.local.Status;

/** The commands of whoever lends this machine. */
final class VolunteerCommands {
    private VolunteerCommands() {}

    @Command(
            name = "status",
            description = "Show this node's pool, what it lends, and who is using how much.",
            footerHeading = "%nExample:%n",
            footer = "  potluck status")
    static final class ShowStatus extends Subcommand {
        @Option(names = "--json", description = "Print JSON.")
        boolean json;

        @Override
        public Integer call() {
            Lending node = agent.call(new Request.GetLending(), Lending.class);
            if (json) return printJson(node);
            int used = node.jobs().stream().mapToInt(Lending.User::slots).sum();
            System.out.println("This node is " + node.name()
                    + (node.role().equals("member") ? "" : " (" + node.role() + ")")
                    + ", in the pool " + node.pool() + ", which has " + Text.count(node.nodes(), "node") + " and "
                    + Text.count(node.poolSlots(), "slot")
                    + (node.closed() ? ", and is closed to all but the staff's jobs." : "."));
            System.out.println(
                    node.slots() == 0
                            ? "It lends nothing."
                            : "It lends " + Text.count(node.slots(), "slot") + " and up to " + memoryOf(node)
                                    + " of memory, "
                                    + (node.sandbox() ? "in a sandbox" : "with no sandbox")
                                    + (node.guestNetwork().equals("none")
                                            ? ", and keeps jobs off its networks. "
                                            : ". ")
                                    + (used == 0
                                            ? "No slot is"
                                            : Text.count(used, "slot") + (used == 1 ? " is" : " are"))
                                    + " in use.");
            if (!node.gpus().isEmpty())
                System.out.println("It lends these GPUs: " + NodeSummary.describeGpus(node.gpus()) + ".");
            if (used > 0) System.out.print("\n" + users(node.jobs()));
            if (node.jobs().stream().anyMatch(job -> !job.own()))
                tell("`potluck pause --now` takes this machine back.");
            node.notices().forEach(notice -> tell("potluck: " + notice));
            return 0;
        }

        /** As it was typed, unless it is the default, which is no round number. */
        private static String memoryOf(Lending node) {
            return node.memory() % (1 << 20) == 0 ? Quantities.formatSize(node.memory()) : Text.size(node.memory());
        }

        private static String users(List<Lending.User> jobs) {
            Table table = new Table("JOB", "FROM", "USER", "SLOTS", "TIME", "PROGRAM");
            for (Lending.User job : jobs)
                table.row(
                        job.job(),
                        job.own() ? "this node" : job.submitter(),
                        Objects.toString(job.user(), ""),
                        job.slots(),
                        job.started() == null
                                ? ""
                                : Table.span(job.started(), Clock.machine().wallMillis()),
                        Objects.toString(job.command(), ""));
            return table.text();
        }
    }

    @Command(
            name = "pause",
            description = "Take no new jobs, until `potluck resume`.",
            footerHeading = "%nExample:%n",
            footer = "  potluck pause --now")
    static final class Pause extends Subcommand {
        @Option(names = "--now", description = "Also end other people's jobs that are running here.")
        boolean now;

        @Override
        public Integer call() {
            long running = agent.call(new Request.Pause(now), Long.class);
            String jobs = Text.count(running, "job");
            tell("Paused. "
                    + (running == 0
                            ? "No job of anyone else's is running here."
                            : now ? "Ended " + jobs + "." : jobs + " will finish first; --now ends that too."));
            return 0;
        }
    }

    @Command(
            name = "resume",
            description = "Take jobs again.",
            footerHeading = "%nExample:%n",
            footer = "  potluck resume")
    static final class Resume extends Subcommand {
        @Override
        public Integer call() {
            Status status = agent.call(new Request.Resume(), Status.class);
            tell("Resumed, lending " + Text.count(status.slots(), "slot") + ".");
            StartingCommand.notices(status);
            return 0;
        }
    }

    @Command(
            name = "guests",
            description = "List who ran what on this machine.",
            footerHeading = "%nExample:%n",
            footer = "  potluck guests")
    static final class Guests extends Subcommand {
        @Option(names = "--json", description = "Print JSON.")
        boolean json;

        @Override
        public Integer call() {
            Guest[] guests = agent.call(new Request.ListGuests(), Guest[].class);
            if (json) return printJson(guests);

            Table table = new Table("STARTED", "TIME", "JOB", "USER", "FROM", "RANKS", "PROGRAM");
            for (Guest guest : guests) {
                table.row(
                        minuteOf(guest.started()),
                        guest.ended() == null ? "running" : Table.span(guest.started(), guest.ended()),
                        guest.job(),
                        guest.user(),
                        guest.submitter(),
                        guest.ranks(),
                        guest.command());
            }
            System.out.print(table.text());
            return 0;
        }
    }
}
