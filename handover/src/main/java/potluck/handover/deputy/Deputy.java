package potluck.handover.deputy;

import java.io.IOException;
import java.io.InputStream;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import potluck.coordinator.HandOverDesk;
import potluck.coordinator.PoolForSlurm;
import potluck.coordinator.software.SoftwareFinder;
import potluck.core.FailureException;
import potluck.core.JobId;
import potluck.core.workspace.Permission;
import potluck.handover.link.HandOverCall;
import potluck.handover.link.HandOverTerms;
import potluck.handover.link.Wire;
import potluck.platform.RawPaths;
import potluck.platform.host.SystemFiles;
import potluck.platform.settings.Answers;
import potluck.platform.state.Home;
import potluck.platform.time.Scheduler;
import potluck.protocol.local.LocalSocket;

/** Answers a deputy's submitter and its taker. It ends the agent if the taker's own is gone for long. */
public final class Deputy {
    private static final Duration TAKER_TIMEOUT = Duration.ofMinutes(5);
    private static final long BETWEEN_TRIES_MILLIS = 100;

    private final Scheduler scheduler;
    private final Home home;
    private final HandOverDesk desk;
    private final PoolForSlurm steering;
    private final Consumer<String> depart;
    private final DeputyFiles files;

    public Deputy(Scheduler scheduler, Home home, HandOverDesk desk, PoolForSlurm steering, Consumer<String> depart) {
        this.scheduler = scheduler;
        this.home = home;
        this.desk = desk;
        this.steering = steering;
        this.depart = depart;
        files = new DeputyFiles(home.stateDir().resolve("lists"));
    }

    public void start() {
        scheduler.run(this::offerItself);
    }

    /** It always has one connection waiting at the taker's socket. */
    private void offerItself() throws InterruptedException {
        for (long reachedAt = scheduler.millis(); scheduler.millis() - reachedAt < TAKER_TIMEOUT.toMillis(); ) {
            try {
                LocalSocket socket = connect(Path.of(HandOverTerms.DOOR, "socket"));
                Wire wire = new Wire(socket.frames(), socket);
                try {
                    HandOverCall call = wire.receive(HandOverCall.class);
                    scheduler.run(() -> answer(call, wire));
                } catch (IOException e) {
                    wire.close();
                }
                reachedAt = scheduler.millis();
            } catch (IOException e) {
                Thread.sleep(BETWEEN_TRIES_MILLIS);
            }
        }
        depart.accept("the agent of the node that took its jobs is gone");
    }

    private static LocalSocket connect(Path socket) throws IOException {
        return new LocalSocket(SocketChannel.open(UnixDomainSocketAddress.of(socket)));
    }

    private void answer(HandOverCall call, Wire wire) {
        try {
            if (call instanceof HandOverCall.Push) files.receive(wire);
            else if (call instanceof HandOverCall.Pull) files.send(wire);
            else if (call instanceof HandOverCall.GetRecord wanted) sendRecord(wanted.job(), wire);
            else if (call instanceof HandOverCall.Command) passCommand(wire);
            else wire.send(resultOf(call));
        } catch (IOException | FailureException e) {
            wire.fail("the node that takes the job cannot do its part", e);
        } finally {
            wire.close();
        }
    }

    private Object resultOf(HandOverCall call) throws IOException {
        if (call instanceof HandOverCall.Offer offer) return take(offer);
        if (call instanceof HandOverCall.ListJobs list)
            return desk.all().stream()
                    .filter(job -> list.jobs().contains(job.id()))
                    .toList();
        if (call instanceof HandOverCall.IsBusy) return desk.hasUnfinished();
        if (call instanceof HandOverCall.Steer steer) steering.obey(steer.job(), steer.order());
        else if (call instanceof HandOverCall.FailAll all) desk.failAll(all.why());
        else depart.accept("the node that took its jobs was stopped");
        return true;
    }

    private HandOverCall.Answer take(HandOverCall.Offer offer) throws IOException {
        Answers answers = new Answers(
                home.answersFile(),
                RawPaths.text(SoftwareFinder.homeOf(offer.spec().origin().environment())));
        if (!desk.hasUnfinished()) Files.deleteIfExists(answers.file());
        for (Permission answer : offer.answers()) answers.put(answer);
        try {
            desk.take(offer.job(), offer.spec());
            return new HandOverCall.Answer(null);
        } catch (FailureException e) {
            return new HandOverCall.Answer(e.failure());
        }
    }

    private void sendRecord(JobId job, Wire wire) throws IOException {
        List<Path> parts = SystemFiles.list(desk.directoryOf(job)).stream()
                .filter(file ->
                        Files.isRegularFile(file) && HandOverDesk.isPartOfRecord(String.valueOf(file.getFileName())))
                .toList();
        wire.send(parts.stream().map(file -> String.valueOf(file.getFileName())).toList());
        for (Path part : parts) {
            try (InputStream in = Files.newInputStream(part)) {
                wire.sendBody(in, any -> {});
            }
        }
    }

    private void passCommand(Wire wire) throws IOException {
        try (LocalSocket agent = connect(home.socket())) {
            wire.send(true);
            scheduler.run(() -> {
                try (agent) {
                    wire.frames().passTo(agent.frames());
                }
            });
            agent.frames().passTo(wire.frames());
        }
    }
}
