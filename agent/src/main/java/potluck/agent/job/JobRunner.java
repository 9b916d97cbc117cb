package potluck.agent.job;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.agent.jobnet.Survey;
import potluck.agent.mpi.Installation;
import potluck.core.ExitStatus;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.Quantities;
import potluck.core.Text;
import potluck.core.reservation.Event;
import potluck.core.reservation.WaitReason;
import potluck.mesh.membership.NodeInfo;
import potluck.platform.Causes;
import potluck.platform.Quietly;
import potluck.platform.time.Background;
import potluck.platform.time.Uptime;
import potluck.protocol.local.LocalSocket;

/** Takes one job from its submission to its outcome, through as many attempts as it needs. */
final class JobRunner {
    private static final Logger LOG = LoggerFactory.getLogger(JobRunner.class);
    private static final int MAX_OBSTRUCTED_ATTEMPTS = 64;

    // Slots that are about to come are not worth a line.
    private static final long BRIEF_WAIT_MILLIS = 700;

    private final Desk desk;
    private final Job job;
    private final JobRecords records;
    private final Submission submission;
    private final Eligibility eligibility;
    private final JobRecruits recruits;
    private int retriesLeft;
    private boolean saidWaiting;
    private boolean warned;

    /** Fails on bad input, before anything is reserved or recorded. */
    JobRunner(Desk desk, Job job, JobRecords records) {
        this.desk = desk;
        this.job = job;
        this.records = records;
        submission = Submission.of(job);
        eligibility = new Eligibility(desk, job.id, job.options, submission.inspection());
        eligibility.checkPolicy();
        recruits = new JobRecruits(desk, job, eligibility);
        if (job.options.sharedDir && !desk.hasShareDirectory()) {
            throw Failure.cannot(
                            "cannot use --shared-dir",
                            "it needs a directory that every node mounts and can write, and this node has none",
                            "on each node, run `potluck stop`, then `potluck start --share DIR`")
                    .exception();
        }
        if (!job.options.inputs.isEmpty())
            Quietly.close(desk.share().pack(submission.cargo().workItems()));
        retriesLeft = job.options.retries;
        job.timeline.mark("inspect");
    }

    int dryRun() {
        eligibility.unknownNames().forEach(job.output::inform);
        eligibility.skipped().forEach(reason -> job.output.inform("left out: " + reason));
        job.caller.send(
                LocalSocket.STDOUT,
                recruits.plan().orElseGet(() -> new DryRun(desk, submission).report(eligibility.demand())));
        return 0;
    }

    Outcome run() {
        Outcome outcome;
        try {
            outcome = attempts();
        } catch (IOException | InterruptedException | RuntimeException e) {
            if (!(e instanceof FailureException)) LOG.error("job {} failed", job.id, e);
            outcome = job.stopRequest().orElse(Outcome.failed(Causes.asFailure("cannot run the job", e)));
        }
        finish();
        job.output.clearProgress();
        recruits.dismiss(outcome);
        job.output.detail("time: " + job.timeline);
        if (outcome.failure() != null) job.output.say(render(outcome));
        return outcome;
    }

    /** A plain non-zero exit is the program's business, and Ctrl-C the user's own doing: one line says enough. */
    private String render(Outcome outcome) {
        Failure failure = Objects.requireNonNull(outcome.failure());
        if (outcome.isCancellation())
            return "potluck: " + failure.problem() + ": " + Text.printable(failure.cause()) + "\n";
        if (!Verdict.isProgramsOwn(failure)) return failure.render();
        return job.options.quiet ? "" : "potluck: " + failure.problem() + "\n";
    }

    private void finish() {
        desk.loop().post(new Event.Finish(job.id));
    }

    private Outcome attempts() throws IOException, InterruptedException {
        Installation mpi = submission.inspection().mpi();
        job.output.detail("job " + job.id + ", with " + (mpi == null ? "no MPI" : mpi.describe()));
        eligibility.unknownNames().forEach(job.output::inform);
        desk.loop().post(new Event.Submit(job.id, eligibility.demand()));
        for (int obstructions = 0; ; ) {
            AttemptResult result;
            try {
                result = attempt(awaitSlots());
            } catch (AttemptInbox.Stopped stop) {
                return stop.outcome;
            }
            if (result instanceof AttemptResult.Final last) return last.outcome();
            if (result instanceof AttemptResult.Obstructed obstructed) {
                Optional<Failure> fatal = avoid(obstructed.obstacles(), ++obstructions);
                if (fatal.isPresent()) return Outcome.failed(fatal.get());
            } else if (result instanceof AttemptResult.Lost lost) {
                if (retriesLeft == 0) return Outcome.failed(lost.failure());
                if (!job.caller.canReplayStdin()) {
                    job.output.warn(
                            "not trying again, since the job has read more of stdin than can be given to it twice");
                    return Outcome.failed(lost.failure());
                }
                retriesLeft--;
                if (!lost.node().id().equals(desk.roster().self().id()))
                    eligibility.leaveOut(lost.node(), lost.failure());
                job.restartClock();
                job.output.inform(
                        lost.failure().problem() + " (" + lost.failure().cause() + "); running the job again");
            }
            Optional<Outcome> stop = job.stopRequest();
            if (stop.isPresent()) return stop.get();
            job.markWaiting(job.summary().n(), null);
            desk.loop().post(new Event.Retry(job.id, eligibility.demand(), result instanceof AttemptResult.Obstructed));
        }
    }

    /** Leaves the nodes out. Gives the failure to end with if the job cannot do without them. */
    private Optional<Failure> avoid(List<Survey.Obstacle> obstacles, int obstructions) {
        if (obstacles.isEmpty()) return Optional.empty();
        NodeInfo self = desk.roster().self();
        Survey.Obstacle first = obstacles.stream()
                .filter(obstacle -> obstacle.node().id().equals(self.id()))
                .findFirst()
                .orElse(obstacles.get(0));
        obstacles.forEach(obstacle -> eligibility.leaveOut(obstacle.node(), obstacle.failure()));
        boolean mayWait =
                first.failure().status() == ExitStatus.TRY_AGAIN && retriesLeft > 0 && !eligibility.othersCanServe();
        if (mayWait) retriesLeft--;
        boolean hopeless = first.node().id().equals(self.id())
                || obstructions > MAX_OBSTRUCTED_ATTEMPTS
                || (!mayWait && !eligibility.othersCanServe());
        for (Survey.Obstacle obstacle : obstacles) {
            if (hopeless && obstacle.equals(first)) continue;
            job.output.inform("leaving out " + obstacle.node().name() + ": "
                    + obstacle.failure().problem() + " (" + obstacle.failure().cause() + ")");
        }
        return hopeless ? Optional.of(first.failure()) : Optional.empty();
    }

    private JobEvent.Reserved awaitSlots() throws IOException, InterruptedException, AttemptInbox.Stopped {
        // The pool may have changed while the last attempt ran.
        job.post(new JobEvent.PoolChanged());
        WaitReason reason = null;
        long speakAt = Uptime.millis() + BRIEF_WAIT_MILLIS;
        while (true) {
            JobEvent event = job.next(reason == null || Uptime.millis() >= speakAt ? AttemptInbox.NEVER : speakAt);
            if (event instanceof JobEvent.Reserved reserved) return reserved;
            if (event instanceof JobEvent.Stop stop) throw new AttemptInbox.Stopped(stop.outcome());
            if (event instanceof JobEvent.GaveUp gaveUp) {
                throw Failure.tryAgain(
                                "gave up waiting for slots"
                                        + (job.options.wait == null
                                                ? ""
                                                : " after " + Quantities.format(job.options.wait)),
                                "the job " + describe(gaveUp.reason()),
                                "lower -n, wait longer, or have another machine join the pool")
                        .exception();
            }
            if (event instanceof JobEvent.PoolChanged) {
                eligibility.checkPolicy();
                recruits.topUp();
                desk.loop().post(new Event.Reconsider(job.id, eligibility.demand()));
            }
            if (event instanceof JobEvent.Waiting waiting) reason = waiting.reason();
            if (reason == null) continue;
            job.markWaiting(
                    job.options.eachNode
                            ? reason.wantedSlots() / job.options.slotsPerRank()
                            : job.summary().n(),
                    describe(reason));
            if (reason.kind() == WaitReason.Kind.POOL_TOO_SMALL) speakAt = 0;
            if (Uptime.millis() < speakAt) continue;
            job.output.progress("waiting: job " + job.id + " " + describe(reason));
            saidWaiting = true;
        }
    }

    private String describe(WaitReason reason) {
        List<String> skipped = eligibility.skipped();
        return recruits.awaited().orElseGet(reason::describe)
                + (skipped.isEmpty() ? "" : "; left out: " + String.join("; ", skipped));
    }

    private AttemptResult attempt(JobEvent.Reserved reserved)
            throws IOException, InterruptedException, AttemptInbox.Stopped {
        job.timeline.mark("reserve");
        job.output.clearProgress();
        List<Host> hosts = Host.of(desk.roster(), reserved.allotments());
        // A node left the pool just as its slots were committed.
        if (hosts.isEmpty()) return new AttemptResult.Obstructed(List.of());
        AttemptInbox inbox = new AttemptInbox(job, reserved.attempt());

        forgetHostfile();
        try (Preparation preparation = new Preparation(desk, submission, reserved.attempt(), hosts, inbox)) {
            Preparation.Ready ready = preparation.run(records.directory(job.id).resolve("replaced"));
            records.save(job.summary());
            announce(ready.layout());
            return new Execution(desk, submission, reserved.attempt(), inbox, ready).run(retriesLeft > 0, this::finish);
        } catch (Preparation.Abandoned abandoned) {
            return abandoned.result;
        }
    }

    private void forgetHostfile() {
        String earlier = job.summary().hostfile();
        if (earlier != null) Background.run(() -> desk.share().forget(Path.of(earlier)));
    }

    private void announce(Layout layout) {
        String line = "running " + Text.count(layout.launch().ranks(), "rank") + " on " + layout.describe();
        if (saidWaiting) job.output.inform(line);
        else job.output.detail(line);
        if (warned || layout.remoteHosts().isEmpty()) return;
        warned = true;
        for (String path : submission.cargo().stayBehind()) {
            job.output.warn("warning: " + path + " does not travel to other nodes; if ranks there need it, add --input "
                    + Text.shellWord(path));
        }
    }
}
