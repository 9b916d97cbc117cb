package potluck.submit;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import potluck.core.Failure;
import potluck.core.Signals;
import potluck.platform.Causes;
import potluck.protocol.local.Invocation;
import potluck.protocol.local.JobSummary;
import potluck.protocol.local.Profile;
import potluck.protocol.local.Request;

/** The commands that take the ids of jobs. */
final class JobCommands {
    private JobCommands() {}

    abstract static class OnOneJob extends Subcommand {
        @Parameters(paramLabel = "JOB", description = "A job's id, or its beginning.")
        String job = "";
    }

    @Command(
            name = "logs",
            description = "Print the output of one of this node's jobs.",
            footerHeading = "%nExample:%n",
            footer = "  potluck logs -f \"$(potluck run --detach -n 8 ./simulate)\"")
    static final class Logs extends OnOneJob {
        @Option(
                names = {"-f", "--follow"},
                description = "Go on until the job ends.")
        boolean follow;

        @Override
        public Integer call() {
            agent.send(new Request.Logs(job, follow));
            return 0;
        }
    }

    @Command(
            name = "wait",
            description = "Wait for jobs. Exit with 0 if all succeeded, or else as the first that failed.",
            footerHeading = "%nExample:%n",
            footer = "  potluck wait 3fa8 && echo done")
    static final class Wait extends Subcommand {
        @Parameters(paramLabel = "JOB", arity = "1..*", description = "A job's id, or its beginning.")
        List<String> jobs = new ArrayList<>();

        @Override
        public Integer call() {
            // A mistyped id must not come to light only after the others have ended.
            if (jobs.size() > 1) jobs.forEach(job -> agent.send(new Request.Why(job)));
            int status = 0;
            for (String job : jobs) {
                JobSummary summary = agent.call(new Request.Wait(job), JobSummary.class);
                Failure why = summary.failure();
                if (why != null)
                    System.err.print((jobs.size() == 1
                                    ? why
                                    : new Failure(
                                            "job " + summary.id() + ": " + why.problem(),
                                            why.cause(),
                                            why.remedy(),
                                            why.status()))
                            .render());
                if (status == 0) status = Objects.requireNonNull(summary.exitCode());
            }
            return status;
        }
    }

    @Command(
            name = "cancel",
            description = "End a job of yours; the owner may end anyone's.",
            footerHeading = "%nExample:%n",
            footer = "  potluck cancel 3fa8")
    static final class Cancel extends OnOneJob {
        @Override
        public Integer call() {
            JobSummary was = agent.call(new Request.Cancel(job), JobSummary.class);
            tell(was.hasEnded() ? "Job " + was.id() + " had already ended." : "Cancelled job " + was.id() + ".");
            return 0;
        }
    }

    @Command(
            name = "signal",
            description = "Send a signal to every rank of a job of yours.",
            footerHeading = "%nExample:%n",
            footer = "  potluck signal 3fa8 USR1")
    static final class Signal extends Subcommand {
        @Parameters(index = "0", paramLabel = "JOB", description = "A job's id, or its beginning.")
        String job = "";

        @Parameters(index = "1", paramLabel = "SIGNAL", description = "Such as USR1, SIGTERM or 10.")
        String signal = "";

        @Override
        public Integer call() {
            int number;
            try {
                number = Signals.parse(signal);
            } catch (IllegalArgumentException e) {
                throw Failure.usage("wrong usage of `potluck signal`", Causes.of(e), "see `kill -l` for the names")
                        .exception();
            }
            JobSummary summary = agent.call(new Request.SendSignal(job, number), JobSummary.class);
            tell("Sent " + Signals.name(number) + " to the ranks of job " + summary.id() + ".");
            return 0;
        }
    }

    @Command(
            name = "why",
            description = "Say what a job waits for, or why it is stuck or has failed.",
            footerHeading = "%nExample:%n",
            footer = "  potluck why 3fa8")
    static final class Why extends OnOneJob {
        @Override
        public Integer call() {
            agent.send(new Request.Show(Invocation.Verb.WHY, false, false, job));
            return 0;
        }
    }

    @Command(
            name = "profile",
            description = "Show where the time of a job of yours went: so far, or with --profile in all.",
            footerHeading = "%nExample:%n",
            footer = "  potluck profile 3fa8 --json")
    static final class ShowProfile extends OnOneJob {
        @Option(names = "--json", description = "Print JSON.")
        boolean json;

        @Override
        public Integer call() {
            List<Profile> profiles = List.of(agent.call(new Request.ListProfiles(job), Profile[].class));
            if (json) return printJson(profiles);
            System.out.print(profiles.stream().map(Profile::render).collect(Collectors.joining("\n")));
            return 0;
        }
    }
}
