package potluck.submit;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.core.Signals;
import potluck.core.Text;
import potluck.platform.Causes;
import potluck.protocol.local.Invocation;
import potluck.protocol.local.JobSummary;
import potluck.protocol.local.Profile;
import potluck.protocol.local.Request;
import potluck.protocol.local.Status;

/** The commands that take the ids of jobs. */
final class JobCommands {
    private JobCommands() {}

    abstract static class OnOneJob extends Subcommand {
        @Parameters(paramLabel = "JOB", description = "A job's id, or its beginning.")
        String job = "";
    }

    @Command(
            name = "logs",
            description = "Print the output of a job of yours, or of one that is shown to you.",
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
            name = "fetch",
            description = "Bring back what a job that you have handed to another node has written so far.",
            footerHeading = "%nExample:%n",
            footer = "  potluck fetch 3fa8")
    static final class Fetch extends OnOneJob {
        @Override
        public Integer call() {
            List.of(agent.call(new Request.Fetch(job), String[].class)).forEach(Subcommand::tell);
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
            description = "End jobs of yours; the owner and the staff may end anyone's.",
            footerHeading = "%nExamples:%n",
            footer = {"  potluck cancel 3fa8", "  potluck cancel --all"})
    static final class Cancel extends Subcommand {
        @Parameters(paramLabel = "JOB", description = "A job's id, or its beginning.")
        List<String> jobs = new ArrayList<>();

        @Option(
                names = "--all",
                description = "All of this node's jobs; for the owner and the staff, all of the pool's.")
        boolean all;

        @Option(names = "--force", description = "With --all, do not ask before ending other people's jobs.")
        boolean force;

        @Override
        public Integer call() {
            if (all != jobs.isEmpty())
                throw Failure.usage(
                                "wrong usage of `potluck cancel`",
                                "it takes either JOB or --all",
                                "see `potluck jobs` for the ids")
                        .exception();
            JobSummary[] before = agent.call(new Request.Cancel(all ? everyJob() : jobs, all), JobSummary[].class);
            for (JobSummary was : before)
                tell(was.hasEnded() ? "Job " + was.id() + " had already ended." : "Cancelled job " + was.id() + ".");
            if (before.length == 0) tell("There is no job to cancel.");
            return 0;
        }

        private List<String> everyJob() {
            List<JobSummary> found = List.of(agent.call(new Request.ListCancellable(), JobSummary[].class));
            String self = agent.call(new Request.GetStatus(), Status.class).name();
            List<String> others = found.stream()
                    .map(JobSummary::submitter)
                    .filter(submitter -> !submitter.equals(self))
                    .toList();
            String words = Text.printable("this ends " + Text.count(others.size(), "job") + " of other people, from "
                    + String.join(", ", new TreeSet<>(others)));
            if (!others.isEmpty()
                    && !force
                    && !(StopCommands.stdinIsTerminal() && StopCommands.agrees("Careful: " + words + ".\nGo on?")))
                throw Failure.usage("did not cancel any job", words, "if that is what you want, add --force")
                        .exception();
            return found.stream().map(job -> job.id().value()).toList();
        }
    }

    @Command(
            name = "show",
            description = "Let the staff, or one node, use logs, why, ranks and the page of a job of yours.",
            footerHeading = "%nExample:%n",
            footer = "  potluck show 3fa8")
    static final class Show extends Subcommand {
        @Parameters(index = "0", paramLabel = "JOB", description = "A job's id, or its beginning.")
        String job = "";

        @Parameters(
                index = "1",
                arity = "0..1",
                paramLabel = "NODE",
                description = "Who may look (default: the owner and the staff).")
        @Nullable
        String node;

        @Option(names = "--stop", description = "Show it to nobody any more.")
        boolean stop;

        @Override
        public Integer call() {
            JobId id = agent.call(new Request.ShowJob(job, node, stop), JobId.class);
            tell(
                    stop
                            ? "Job " + id + " is shown to nobody."
                            : Objects.requireNonNullElse(node, "The staff") + " can now read the output of job " + id
                                    + ", and see what its ranks do, with `potluck why " + id
                                    + "`, `logs` and `ranks`.");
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
            List<Profile> profiles = List.of(agent.call(new Request.ListProfiles(job, false), Profile[].class));
            if (json) return printJson(profiles);
            System.out.print(profiles.stream().map(Profile::render).collect(Collectors.joining("\n")));
            return 0;
        }
    }
}
