package potluck.agent.control;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import potluck.agent.doctor.Doctor;
import potluck.coordinator.JobQueries;
import potluck.coordinator.image.OwnOffers;
import potluck.core.ExitStatus;
import potluck.dashboard.Dashboard;
import potluck.platform.Json;
import potluck.platform.time.Scheduler;
import potluck.protocol.Frame;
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
    private final OwnerControls owner;
    private final NodeControls node;
    private final Doctor doctor;
    private final Dashboard dashboard;
    private final Recruiter recruiter;
    private final OwnOffers offers;
    private final ShellCommand shell;

    public Requests(
            Scheduler scheduler,
            RunCommand run,
            JobQueries queries,
            JobInsight insight,
            Listings listings,
            PoolReport report,
            OwnerControls owner,
            NodeControls node,
            Doctor doctor,
            Dashboard dashboard,
            Recruiter recruiter,
            OwnOffers offers,
            ShellCommand shell) {
        this.offers = offers;
        this.shell = shell;
        this.recruiter = recruiter;
        this.scheduler = scheduler;
        this.run = run;
        this.queries = queries;
        this.insight = insight;
        this.listings = listings;
        this.report = report;
        this.owner = owner;
        this.node = node;
        this.doctor = doctor;
        this.dashboard = dashboard;
    }

    @Override
    public CompletableFuture<Integer> handle(Frame frame, Connection command) throws IOException {
        if (frame.kind() == LocalSocket.BOOKMARK)
            return run.resume(
                    frame.payload(), Invocation.parse(command.frames().read().payload()), command);
        if (frame.kind() != LocalSocket.RUN) return handle(Json.read(frame.payload(), Request.class), command);
        Invocation typed = Invocation.parse(frame.payload());
        if (typed.verb() == Invocation.Verb.SHELL) return shell.serve(typed, command);
        if (!typed.verb().onlyShows()) return run.serve(typed, command);
        Optional<Request.Show> show = Listings.read(typed);
        if (show.isPresent()) return handle(show.get(), command);
        command.frames().write(LocalSocket.EXPLAIN_USAGE);
        return CompletableFuture.completedFuture(ExitStatus.USAGE);
    }

    private CompletableFuture<Integer> handle(Request request, Connection command) throws IOException {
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
        command.frames().write(LocalSocket.RESULT, Json.write(result));
        return 0;
    }

    /** A quiet job must not keep the thread of a command that has gone. */
    private CompletableFuture<Integer> replay(Request.Logs logs, Connection command) {
        java.util.concurrent.FutureTask<Integer> replay = new java.util.concurrent.FutureTask<>(() -> {
            queries.replay(logs.job(), logs.follow(), command.frames());
            return 0;
        });
        command.listen(more -> {}, () -> replay.cancel(true));
        return scheduler.call(() -> {
            replay.run();
            return replay.get();
        });
    }

    private Object answer(Request request) throws IOException {
        if (request instanceof Request.GetStatus) return node.status();
        if (request instanceof Request.Rejoin rejoin) return node.rejoin(rejoin.invite());
        if (request instanceof Request.ListNodes) return report.nodes();
        if (request instanceof Request.ShareStatus) return report.shareReach();
        if (request instanceof Request.ListJobs list) return queries.list(list.all());

        if (request instanceof Request.Cancel cancel) return queries.cancel(cancel.job());
        if (request instanceof Request.Why why) return queries.describe(why.job());
        if (request instanceof Request.ListRanks list) return insight.ranks(list);
        if (request instanceof Request.ListProfiles list) return insight.profiles(list.job());

        if (request instanceof Request.SendSignal signal) return queries.signal(signal.job(), signal.number());

        if (request instanceof Request.ListAffected list) return node.affectedBy(list.parting());
        if (request instanceof Request.WindDown order) return node.windDown(order);
        if (request instanceof Request.ListGuests) return node.guests();
        if (request instanceof Request.OpenDashboard open) return dashboard.open(open.port());
        if (request instanceof Request.Pause pause) return node.pause(pause.now());
        if (request instanceof Request.Resume) return node.resume();
        if (request instanceof Request.GetInvite invite) return owner.invite(invite.retire());
        if (request instanceof Request.SetPolicy policy) return owner.setLimits(policy);
        if (request instanceof Request.ListOffers) return offers.list();
        if (request instanceof Request.Withdraw withdraw) return offers.withdraw(withdraw.name());
        if (request instanceof Request.Evict evict) return owner.evict(evict.node());
        if (request instanceof Request.Enlist enlist) return recruiter.enlist(enlist.order(), null, List.of());
        if (request instanceof Request.ListRecruits list) return recruiter.list(list.fresh());
        if (request instanceof Request.Dismiss dismiss) return recruiter.dismiss(dismiss.recruits());
        if (request instanceof Request.Examine examine) return doctor.examine(examine);
        throw new AssertionError("unhandled request: " + request);
    }
}
