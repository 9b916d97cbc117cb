package potluck.agent.control;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import potluck.agent.doctor.Doctor;
import potluck.coordinator.Cancellations;
import potluck.coordinator.JobQueries;
import potluck.coordinator.PoolHistory;
import potluck.coordinator.image.OwnOffers;
import potluck.core.ExitStatus;
import potluck.core.FailureException;
import potluck.core.JobId;
import potluck.dashboard.Dashboard;
import potluck.dialect.SlurmCommands;
import potluck.platform.Json;
import potluck.platform.time.Scheduler;
import potluck.protocol.Frame;
import potluck.protocol.FrameStream;
import potluck.protocol.local.Invocation;
import potluck.protocol.local.LocalSocket;
import potluck.protocol.local.Request;
import potluck.recruit.Recruiter;

/** Hands each command to the part of the agent that answers it. */
public final class Requests implements LocalServer.Handler {
    private final Scheduler scheduler;
    private final RunCommand run;
    private final JobQueries queries;
    private final JobInsight insight;
    private final Listings listings;
    private final PoolReport report;
    private final StaffControls staff;
    private final ShownJobs shown;
    private final Cancellations cancellations;
    private final PoolHistory history;
    private final NodeControls node;
    private final Doctor doctor;
    private final Dashboard dashboard;
    private final Recruiter recruiter;
    private final OwnOffers offers;
    private final ShellCommand shell;
    private final HandedJobCommands handed;

    public Requests(
            Scheduler scheduler,
            RunCommand run,
            JobQueries queries,
            JobInsight insight,
            Listings listings,
            PoolReport report,
            StaffControls staff,
            ShownJobs shown,
            Cancellations cancellations,
            PoolHistory history,
            NodeControls node,
            Doctor doctor,
            Dashboard dashboard,
            Recruiter recruiter,
            OwnOffers offers,
            ShellCommand shell,
            HandedJobCommands handed) {
        this.handed = handed;
        this.offers = offers;
        this.shell = shell;
        this.recruiter = recruiter;
        this.scheduler = scheduler;
        this.run = run;
        this.queries = queries;
        this.insight = insight;
        this.listings = listings;
        this.report = report;
        this.staff = staff;
        this.shown = shown;
        this.cancellations = cancellations;
        this.history = history;
        this.node = node;
        this.doctor = doctor;
        this.dashboard = dashboard;
    }

    @Override
    public CompletableFuture<Integer> handle(Frame frame, Connection command) throws IOException {
        if (frame.kind() == LocalSocket.BOOKMARK)
            return run.resume(
                    frame.payload(), command.invocation(command.frames().read()), command);
        if (frame.kind() != LocalSocket.RUN) return handle(Json.read(frame.payload(), Request.class), command);
        Invocation typed = command.invocation(frame);
        try {
            return handle(typed, command);
        } catch (FailureException e) {
            throw SlurmCommands.asSlurms(typed.verb(), e);
        }
    }

    private CompletableFuture<Integer> handle(Invocation typed, Connection command) throws IOException {
        if (typed.verb() == Invocation.Verb.SHELL) return shell.serve(typed, command);
        if (SlurmCommands.answers(typed)) {
            if (listings.printForSlurm(typed, command.frames())) return CompletableFuture.completedFuture(0);
        } else if (typed.verb().onlyShows()) {
            Optional<Request.Show> show = Listings.read(typed);
            if (show.isPresent()) return handle(show.get(), command);
        } else {
            return run.serve(typed, command);
        }
        command.frames().write(LocalSocket.EXPLAIN_USAGE);
        return CompletableFuture.completedFuture(ExitStatus.USAGE);
    }

    private CompletableFuture<Integer> handle(Request request, Connection command) throws IOException {
        Optional<CompletableFuture<Integer>> relayed = handed.relay(request, command);
        if (relayed.isPresent()) return relayed.get();
        if (request instanceof Request.Show show) {
            listings.print(show, command.frames());
            return CompletableFuture.completedFuture(0);
        }
        if (request instanceof Request.Offer offer)
            return CompletableFuture.completedFuture(send(offers.offer(offer, command::say), command));
        if (request instanceof Request.Logs logs) return replay(logs, command);
        if (request instanceof Request.Exec exec) return scheduler.call(() -> insight.exec(exec, command));
        if (request instanceof Request.Wait wait) {
            command.listen(more -> {}, () -> {});
            return queries.whenEnded(wait.job()).thenCompose(summary -> scheduler.call(() -> send(summary, command)));
        }
        return CompletableFuture.completedFuture(send(answer(request), command));
    }

    private static int send(Object result, Connection command) throws IOException {
        byte[] json = Json.write(result);
        for (int from = 0; from < json.length; from += FrameStream.MAX_PAYLOAD)
            command.frames()
                    .write(LocalSocket.RESULT, json, from, Math.min(FrameStream.MAX_PAYLOAD, json.length - from));
        return 0;
    }

    /** A quiet job must not keep the thread of a command that has gone. */
    private CompletableFuture<Integer> replay(Request.Logs logs, Connection command) {
        java.util.concurrent.FutureTask<Integer> replay = new java.util.concurrent.FutureTask<>(() -> {
            shown.replay(logs.job(), logs.follow(), command.frames());
            return 0;
        });
        command.listen(more -> {}, () -> replay.cancel(true));
        return scheduler.call(() -> {
            replay.run();
            return replay.get();
        });
    }

    private JobId show(Request.ShowJob request) throws IOException {
        String name = request.node();
        if (request.stops()) return shown.hide(request.job());
        return shown.show(
                request.job(),
                name == null
                        ? null
                        : staff.find(name, "cannot show the job to " + name).id());
    }

    private Object answer(Request request) throws IOException {
        if (request instanceof Request.Fetch fetch) return handed.fetch(fetch.job());
        if (request instanceof Request.GetStatus) return node.status();
        if (request instanceof Request.Rejoin rejoin) return node.rejoin(rejoin.invite());
        if (request instanceof Request.ListNodes) return report.nodes();
        if (request instanceof Request.ShareStatus) return report.shareReach();
        if (request instanceof Request.ListJobs list) return queries.list(list.all());

        if (request instanceof Request.Cancel cancel) return cancellations.cancel(cancel.jobs(), cancel.skipsUnknown());
        if (request instanceof Request.ListCancellable) return cancellations.candidates();
        if (request instanceof Request.FindJob find)
            return queries.named(find.name()).stream().toList();
        if (request instanceof Request.ShowJob show) return show(show);
        if (request instanceof Request.ListHistory list) return history.list(list.millis());
        if (request instanceof Request.GetLending) return node.lending();
        if (request instanceof Request.ListLikeNodes) return report.likeNodes();
        if (request instanceof Request.ListStaff) return staff.staff();
        if (request instanceof Request.ChangeStaff change)
            return change.adds() ? staff.appoint(change.node()) : staff.dismiss(change.node());
        if (request instanceof Request.GetCode code) return staff.invites.code(code.lifetime());
        if (request instanceof Request.Why why) return queries.describe(why.job());
        if (request instanceof Request.ShowPage page)
            return shown.view(page.job()).stream().toList();
        if (request instanceof Request.ListRanks list) return shown.ranks(list.job(), list.stacks());
        if (request instanceof Request.ListProfiles list) return insight.profiles(list.job(), list.mayBeEmpty());

        if (request instanceof Request.SendSignal signal) return queries.signal(signal.job(), signal.number());

        if (request instanceof Request.ListAffected list) return node.affectedBy(list.parting());
        if (request instanceof Request.WindDown order) return node.windDown(order);
        if (request instanceof Request.ListGuests) return node.guests();
        if (request instanceof Request.OpenDashboard open) return dashboard.open(open.port());
        if (request instanceof Request.Pause pause) return node.pause(pause.now());
        if (request instanceof Request.Resume) return node.resume();
        if (request instanceof Request.GetInvite invite) return staff.invites.invite(invite.retire());
        if (request instanceof Request.SetPolicy policy) return staff.setPolicy(policy);
        if (request instanceof Request.ListOffers) return offers.list();
        if (request instanceof Request.Withdraw withdraw) return offers.withdraw(withdraw.name());
        if (request instanceof Request.Evict evict) return staff.evict(evict.node());
        if (request instanceof Request.Enlist enlist) return recruiter.enlist(enlist.order(), null, List.of());
        if (request instanceof Request.ListRecruits list) return recruiter.list(list.fresh());
        if (request instanceof Request.Dismiss dismiss) return recruiter.dismiss(dismiss.recruits());
        if (request instanceof Request.Examine examine) return doctor.examine(examine);
        throw new AssertionError("unhandled request: " + request);
    }
}
