package potluck.handover.submitter;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ProtocolException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.HandOverDesk;
import potluck.coordinator.JobsElsewhere;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.JobId;
import potluck.core.NodeId;
import potluck.core.Text;
import potluck.core.allocation.Outcome;
import potluck.core.job.HandOver;
import potluck.dialect.JobTerms;
import potluck.handover.link.HandOverCall;
import potluck.handover.link.HandOverTerms;
import potluck.handover.link.Wire;
import potluck.mesh.membership.Roster;
import potluck.mesh.network.PeerStreams;
import potluck.platform.Causes;
import potluck.platform.host.DiskSync;
import potluck.platform.host.SystemFiles;
import potluck.platform.state.Home;
import potluck.platform.time.Futures;
import potluck.platform.time.Scheduler;
import potluck.protocol.local.JobSummary;

/** Follows the jobs that this node has handed over, and brings each back when it has ended and the two nodes meet. */
public final class HandedJobs implements JobsElsewhere {
    private static final Duration BETWEEN_LOOKS = Duration.ofSeconds(1);
    private static final Duration GLANCE_TIMEOUT = Duration.ofMillis(500);
    private static final long FRESH_MILLIS = 50;
    private static final Duration AFTER_TROUBLE = Duration.ofSeconds(5);

    private record Glance(long atMillis, CompletableFuture<JobSummary[]> jobs) {}

    private final Scheduler scheduler;
    private final Home home;
    private final Roster roster;
    private final PeerStreams streams;
    private final HandOverDesk desk;
    private final Map<NodeId, TakerLink> takers = new ConcurrentHashMap<>();
    // What a command has lately had asked, since the last look may be a second old, or be waiting for files.
    private final Map<NodeId, Glance> glances = new ConcurrentHashMap<>();
    private final Set<NodeId> followed = ConcurrentHashMap.newKeySet();
    // Why the last look at each taker has failed.
    private final Map<NodeId, String> troubles = new ConcurrentHashMap<>();
    private final Map<JobId, CompletableFuture<JobSummary>> endings = new ConcurrentHashMap<>();

    public HandedJobs(Scheduler scheduler, Home home, Roster roster, PeerStreams streams, HandOverDesk desk) {
        this.scheduler = scheduler;
        this.home = home;
        this.roster = roster;
        this.streams = streams;
        this.desk = desk;
        SystemFiles.list(home.handedDir()).stream()
                .filter(Files::isDirectory)
                .forEach(directory -> linkTo(new NodeId(String.valueOf(directory.getFileName()))));
    }

    public void start() {
        takers.values().forEach(this::follow);
    }

    TakerLink linkTo(NodeId node) {
        return takers.computeIfAbsent(
                node, any -> new TakerLink(streams, node, home.handedDir().resolve(node.value())));
    }

    private Optional<TakerLink> linkOf(JobId job) {
        return takers.values().stream()
                .filter(taker -> taker.find(job).isPresent())
                .findFirst();
    }

    /** The first whose id begins so. */
    public Optional<JobId> find(String prefix) {
        return takers.values().stream()
                .flatMap(taker -> taker.jobs().stream())
                .map(HandedJob::id)
                .filter(id -> !prefix.isEmpty() && id.value().startsWith(prefix))
                .findFirst();
    }

    public String takerOf(JobId job) {
        return linkOf(job).map(TakerLink::name).orElse("another node");
    }

    /** Null while its deputy can speak for it. */
    private @Nullable String hindranceOf(TakerLink taker, HandedJob job) {
        String trouble = roster.find(taker.node()).isEmpty() ? "that is out of reach" : troubles.get(taker.node());
        if (job.stage() == HandOver.OFFERED)
            return "is being handed to " + taker.name() + (trouble == null ? "" : ", but " + trouble);
        if (job.summary().hasEnded())
            return "has ended on " + taker.name() + ", and its results "
                    + (trouble == null ? "are coming back" : "wait there, since " + trouble);
        return trouble == null ? null : "was so when " + taker.name() + ", which has it, was last heard of; " + trouble;
    }

    public boolean isUnderWay(JobId id) {
        return linkOf(id)
                .flatMap(taker -> taker.find(id).filter(job -> hindranceOf(taker, job) == null))
                .isPresent();
    }

    @Override
    public List<JobSummary> summaries() {
        return takers.values().stream()
                .flatMap(taker -> latest(taker)
                        .map(job -> job.summary()
                                .seenFrom(
                                        Handing.deputyName(roster.self().name(), taker.name()),
                                        hindranceOf(taker, job))))
                .toList();
    }

    private Stream<HandedJob> latest(TakerLink taker) {
        List<HandedJob> jobs = taker.jobs();
        if (jobs.isEmpty() || roster.find(taker.node()).isEmpty() || troubles.containsKey(taker.node()))
            return jobs.stream();
        Glance glance = glances.compute(
                taker.node(),
                (node, last) ->
                        last != null && (!last.jobs().isDone() || scheduler.millis() - last.atMillis() < FRESH_MILLIS)
                                ? last
                                : new Glance(
                                        scheduler.millis(),
                                        scheduler.call(taker::listJobs).exceptionally(error -> new JobSummary[0])));
        List<JobSummary> news = Futures.within(
                        GLANCE_TIMEOUT.minusMillis(
                                Math.min(GLANCE_TIMEOUT.toMillis(), scheduler.millis() - glance.atMillis())),
                        glance.jobs())
                .map(List::of)
                .orElse(List.of());
        Map<JobId, JobSummary> byId =
                news.stream().collect(Collectors.toMap(JobSummary::id, job -> job, (one, other) -> one));
        return jobs.stream().map(job -> job.heard(byId.getOrDefault(job.id(), job.summary())));
    }

    @Override
    public synchronized Optional<CompletableFuture<JobSummary>> whenEnded(JobId job) {
        return linkOf(job).map(any -> endings.computeIfAbsent(job, id -> new CompletableFuture<>()));
    }

    @Override
    public Optional<JobTerms> terms(JobId job) {
        return linkOf(job).flatMap(taker -> taker.find(job)).map(HandedJob::terms);
    }

    public Failure outOfReach(JobId job, IOException error) {
        return Failure.tryAgain(
                "cannot reach job " + job + " on " + takerOf(job),
                Causes.of(error),
                "try again when `potluck nodes` lists that node");
    }

    private TakerLink reachable(JobId job) throws IOException {
        TakerLink taker = linkOf(job).orElseThrow(() -> new IOException("it has just ended"));
        if (roster.find(taker.node()).isEmpty()) throw new IOException("that node is off, or out of reach");
        return taker;
    }

    @Override
    public boolean steer(JobId job, Steering order) {
        Optional<HandedJob> known = linkOf(job).flatMap(taker -> taker.find(job));
        try {
            if (known.isPresent() && !known.get().summary().hasEnded())
                reachable(job).ask(new HandOverCall.Steer(job, order), Boolean.class);
            return known.isPresent();
        } catch (IOException e) {
            throw outOfReach(job, e).exception();
        }
    }

    /** What is sent next goes to the local socket of that job's deputy. */
    public Wire openCommand(JobId job) throws IOException {
        Wire wire = reachable(job).open(new HandOverCall.Command());
        try {
            wire.receive(Boolean.class);
            return wire;
        } catch (IOException | FailureException e) {
            wire.close();
            throw e;
        }
    }

    /** Gives lines for the user. */
    public List<String> fetch(JobId job) {
        try {
            TakerLink taker = reachable(job);
            synchronized (taker) {
                Download.Result result =
                        taker.find(job).isEmpty() ? new Download.Result(0, Map.of()) : download(taker, job);
                return Stream.concat(
                                Stream.of("Fetched " + Text.count(result.changed(), "changed file") + " from "
                                        + taker.name() + "."),
                                result.setAside().values().stream().flatMap(List::stream))
                        .map(Text::printable)
                        .toList();
            }
        } catch (IOException e) {
            throw outOfReach(job, e).exception();
        }
    }

    private Download.Result download(TakerLink taker, JobId first) throws IOException {
        Download.Result result = new Download(
                        taker,
                        taker.jobs().stream()
                                .sorted(Comparator.comparing(job -> !job.id().equals(first)))
                                .toList(),
                        desk::directoryOf)
                .run();
        for (Map.Entry<JobId, List<String>> aside : result.setAside().entrySet())
            taker.put(aside.getKey(), taker.find(aside.getKey()).orElseThrow().settingAside(aside.getValue()));
        return result;
    }

    /**
     * Performs what follows from {@code event}, under the taker's lock. {@code user} hears the effects that are for a command, each with the failure
     * that goes with it.
     */
    void advance(
            TakerLink taker,
            HandedJob job,
            HandOver.Event event,
            @Nullable Failure why,
            BiConsumer<HandOver.Effect, @Nullable Failure> user)
            throws IOException {
        HandOver.Next next = job.stage().on(event);
        HandedJob now = job.at(next.stage());
        for (HandOver.Effect effect : next.effects()) {
            switch (effect) {
                case SAVE -> taker.put(now.id(), now);
                case OFFER -> offer(taker, now, user);
                case DROP -> end(taker, now, Outcome.failed(Objects.requireNonNull(why)));
                default -> user.accept(effect, why);
            }
        }
    }

    private void offer(TakerLink taker, HandedJob job, BiConsumer<HandOver.Effect, @Nullable Failure> user)
            throws IOException {
        Failure why;
        HandOver.Event answer;
        try {
            why = taker.ask(Objects.requireNonNull(job.offer()), HandOverCall.Answer.class)
                    .refusal();
            answer = why == null ? HandOver.Event.ACCEPTED : HandOver.Event.REFUSED;
        } catch (IOException | FailureException e) {
            why = Causes.asFailure("cannot offer the job", e);
            answer = why.problem().equals(HandOverTerms.GONE) ? HandOver.Event.REFUSED : HandOver.Event.CUT;
        }
        advance(taker, job, answer, why, user);
    }

    void follow(TakerLink taker) {
        if (followed.add(taker.node())) scheduler.run(() -> lookAgainAndAgain(taker));
    }

    private void lookAgainAndAgain(TakerLink taker) {
        synchronized (taker) {
            try {
                look(taker);
                troubles.remove(taker.node());
            } catch (IOException | UncheckedIOException | FailureException e) {
                troubles.put(taker.node(), Causes.of(e));
            }
            if (taker.jobs().isEmpty()) followed.remove(taker.node());
            else
                scheduler.after(
                        troubles.containsKey(taker.node()) ? AFTER_TROUBLE : BETWEEN_LOOKS,
                        () -> lookAgainAndAgain(taker));
        }
    }

    private void look(TakerLink taker) throws IOException {
        if (taker.jobs().isEmpty()) return;
        if (roster.find(taker.node()).isEmpty()) {
            if (scheduler.wallMillis() - taker.heardAt() > 2 * HandOverTerms.KEPT_FOR.toMillis())
                endAll(
                        taker,
                        Failure.cannot(
                                "gave up the job on " + taker.name(),
                                "that node has not been heard of for " + 2 * HandOverTerms.KEPT_FOR.toDays() + " days",
                                "run the job again"));
            return;
        }
        for (HandedJob job : taker.jobs()) advance(taker, job, HandOver.Event.MET, null, (effect, why) -> {});
        try {
            for (JobSummary news : taker.listJobs()) {
                Optional<HandedJob> job = taker.find(news.id())
                        .filter(known -> known.stage() == HandOver.TAKEN
                                && !known.summary().equals(news));
                if (job.isPresent()) taker.put(news.id(), job.get().heard(news));
            }
        } catch (FailureException e) {
            if (!e.failure().problem().equals(HandOverTerms.GONE)) throw e;
            endAll(taker, e.failure());
        }
        collect(
                taker,
                taker.jobs().stream()
                        .filter(job -> job.summary().hasEnded())
                        .map(HandedJob::id)
                        .toList());
    }

    private void endAll(TakerLink taker, Failure why) throws IOException {
        for (HandedJob job : taker.jobs()) end(taker, job, Outcome.failed(why));
    }

    private void collect(TakerLink taker, List<JobId> ended) throws IOException {
        if (ended.isEmpty()) return;
        download(taker, ended.get(0));
        for (JobId id : ended) {
            HandedJob job = taker.find(id).orElseThrow();
            Path record = desk.directoryOf(id);
            Home.makePrivate(record);
            try (Wire wire = taker.open(new HandOverCall.GetRecord(id))) {
                for (String name : wire.receive(String[].class)) {
                    if (!HandOverDesk.isPartOfRecord(name)) throw new ProtocolException("not a part of a job's record");
                    Files.copy(wire.body(), record.resolve(name), StandardCopyOption.REPLACE_EXISTING);
                    DiskSync.force(record.resolve(name));
                }
            }
            Set<JobId> failed = desk.all().stream()
                    .filter(each -> each.hasEnded() && !Objects.equals(each.exitCode(), 0))
                    .map(JobSummary::id)
                    .collect(Collectors.toSet());
            end(
                    taker,
                    job,
                    Judgement.of(
                            job, Judgement.withheld(job, record.resolve(HandOverTerms.MISSED)), failed, taker.name()));
        }
    }

    /** The record comes first, so that a crash in between loses nothing. */
    private void end(TakerLink taker, HandedJob job, Outcome outcome) throws IOException {
        JobSummary last = desk.adopt(
                job.summary().seenFrom(roster.self().name(), null),
                outcome,
                List.of("It had been handed to " + taker.name() + "."));
        synchronized (this) {
            taker.put(job.id(), null);
            Optional.ofNullable(endings.remove(job.id()))
                    .ifPresent(waiting -> scheduler.run(() -> waiting.complete(last)));
        }
    }
}
