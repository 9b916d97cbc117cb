package potluck.submit;

import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import potluck.core.Table;
import potluck.core.Text;
import potluck.protocol.local.Guest;
import potluck.protocol.local.Request;
import potluck.protocol.local.Status;

/** The commands of whoever lends this machine. */
final class VolunteerCommands {
    private VolunteerCommands() {}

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
            DateTimeFormatter clock =
                    DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm", Locale.ROOT).withZone(ZoneId.systemDefault());
            Table table = new Table("STARTED", "TIME", "JOB", "USER", "FROM", "RANKS", "PROGRAM");
            for (Guest guest : guests) {
                table.row(
                        clock.format(Instant.ofEpochMilli(guest.started())),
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
