package potluck.handover.submitter;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.HandOverDesk;
import potluck.coordinator.variables.VariableFilter;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.JobId;
import potluck.core.allocation.Outcome;
import potluck.core.job.HandOver;
import potluck.core.workspace.Permission;
import potluck.dialect.JobCalls;
import potluck.dialect.JobTerms;
import potluck.handover.files.PublicSystem;
import potluck.handover.link.HandOverCall;
import potluck.mesh.identity.Identity;
import potluck.mesh.membership.NodeInfo;
import potluck.platform.Causes;
import potluck.platform.RawPaths;
import potluck.platform.Resources;
import potluck.platform.settings.Labels;
import potluck.platform.state.Home;
import potluck.platform.time.Clock;
import potluck.protocol.local.JobSummary;
import potluck.protocol.spec.JobSpec;
import potluck.share.content.Stamp;
import potluck.share.serving.Asker;

/** Hands one job over. */
public final class Handing {
    private static final Set<Permission.Kind> ANSWERS =
            EnumSet.of(Permission.Kind.READ, Permission.Kind.WRITE, Permission.Kind.DENIED);
    // They tell a deputy where things are, and are not passed on to ranks unless they would be from here.
    private static final Set<String> OF_ORIGIN = Set.of("HOME", "PATH", "PWD", "USER");

    /** Whoever has typed the command. */
    public interface User {
        Asker.Answer ask(String prompt) throws IOException;
    }

    /** A job with all its questions answered, of which nothing has been sent. */
    public static final class Draft {
        private final NodeInfo taker;
        private final HandedJob job;
        private final List<String> remarks;

        private Draft(NodeInfo taker, HandedJob job, List<String> remarks) {
            this.remarks = remarks;
            this.taker = taker;
            this.job = job;
        }
    }

    private final Clock clock;
    private final Home home;
    private final Identity identity;
    private final TakerChoice choice;
    private final HandedJobs handed;
    private final HandOverDesk desk;

    public Handing(
            Clock clock, Home home, Identity identity, TakerChoice choice, HandedJobs handed, HandOverDesk desk) {
        this.clock = clock;
        this.home = home;
        this.identity = identity;
        this.choice = choice;
        this.handed = handed;
        this.desk = desk;
    }

    static String deputyName(String submitter, String taker) {
        return Labels.from(submitter + "-on-" + taker);
    }

    private static FailureException refusal(String cause, String remedy) {
        return Failure.cannot("cannot hand the job over", cause, remedy).exception();
    }

    /** {@code word} is the value of {@code --hand-to}. Bad input fails here. */
    public Draft draft(JobSpec typed, String word, User user) throws IOException {
        check(typed);
        Optional<String> needed = typed.start().jobs().stream()
                .flatMap(prefix -> handed.find(prefix).stream())
                .map(handed::takerOf)
                .findFirst();
        NodeInfo taker = choice.choose(word, needed);
        JobSpec spec = typed.with(startOn(taker, typed.start()));
        HandOverDesk.Examined examined = desk.examine(spec);
        List<String> withheld = examined.withheld();
        if (!withheld.isEmpty())
            throw refusal(
                    "it mentions " + String.join(", ", withheld)
                            + ", which may be secret, and so would stay on this machine",
                    "add --env " + String.join(" --env ", withheld) + " to send that, or unset it");
        JobReach reach = new Foresight(spec, examined.reach(), taker.name(), home.answersFile(), user).settle();
        JobId id = examined.pending().id();
        var offer = new HandOverCall.Offer(
                id,
                forDeputy(spec),
                reach.permissions().stream()
                        .filter(each -> ANSWERS.contains(each.kind()))
                        .toList());
        return new Draft(
                taker,
                new HandedJob(
                        HandOver.SENDING,
                        examined.pending(),
                        JobTerms.of(spec),
                        offer,
                        reach,
                        spec.start().after().stream().map(JobId::new).toList(),
                        Stamp.nowNanos(),
                        List.of()),
                examined.remarks());
    }

    private void check(JobSpec spec) {
        choice.self().workspaceObstacle().ifPresent(cause -> {
            throw refusal(
                    "it would be confined with this machine's own tools, and " + cause,
                    "`potluck doctor` says how to mend that");
        });
        JobSpec.Script script = spec.task().script();
        if (spec.image()
                        .filter(image -> image.offeredBy() == null || script != null)
                        .isPresent()
                || spec.otherKind().isPresent())
            throw refusal(
                    "an image can go with it only if the pool offers that, and the job is no script and uses one kind of processor",
                    "leave out --image, or use --detach");
        if (spec.files().isCopies()
                || spec.files().isSharedDirectory()
                || spec.files().noSoftware())
            throw refusal(
                    "nothing would notice a file that it misses under --copy, --shared-dir or --no-software",
                    "leave that option out");
        if (script != null && !spec.files().isLive())
            throw refusal(
                    "a script runs on another node only in a live directory",
                    "put the job's files in a directory of their own, and leave out --no-live");
        if (script != null && JobCalls.submitsJobs(script))
            throw refusal(
                    "its script submits jobs or calls other commands of potluck's, which it cannot do from another node",
                    "hand over each of those jobs yourself, with --after");
    }

    /** Jobs that have ended are judged here, and all others must be on {@code taker}. */
    private JobSpec.Start startOn(NodeInfo taker, JobSpec.Start start) {
        return new JobSpec.Start(
                true,
                start.tasks(),
                unfinished(start.after(), taker, status -> status == 0),
                unfinished(start.afterAny(), taker, status -> true),
                unfinished(start.afterFailure(), taker, status -> status != 0),
                unfinished(start.afterStart(), taker, status -> true),
                start.singleton(),
                start.notBefore(),
                start.held());
    }

    private List<String> unfinished(List<String> prefixes, NodeInfo taker, IntPredicate suffices) {
        List<String> ids = new ArrayList<>();
        for (String prefix : prefixes) {
            List<JobSummary> found = Stream.concat(handed.summaries().stream(), desk.all().stream())
                    .filter(job -> !prefix.isEmpty() && job.id().value().startsWith(prefix))
                    .toList();
            if (found.stream().map(JobSummary::id).distinct().count() != 1)
                throw refusal(
                        "'" + prefix + "' is not the beginning of just one job of this node",
                        "see `potluck jobs --all`");
            JobSummary job = found.get(found.size() - 1);
            if (job.hasEnded() && !suffices.test(Objects.requireNonNull(job.exitCode())))
                throw refusal(
                        "it could never run, since job " + job.id() + " has ended with status " + job.exitCode(),
                        "see `potluck why " + job.id() + "`");
            if (!job.hasEnded() && handed.linkTo(taker.id()).find(job.id()).isEmpty())
                throw refusal(
                        "it waits for job " + job.id() + ", which is not on " + taker.name(),
                        "hand both to one node, or wait for that job first");
            if (!job.hasEnded()) ids.add(job.id().value());
        }
        return ids;
    }

    /** Its secrets stay here, it has no home node, and all of it runs in the sandbox. */
    private static JobSpec forDeputy(JobSpec spec) {
        JobSpec.Origin origin = spec.origin();
        Set<String> named = Stream.concat(
                        spec.launch().variables().stream(),
                        spec.task().parts().stream().flatMap(part -> part.environment().stream()))
                .collect(Collectors.toSet());
        Map<String, String> variables = new LinkedHashMap<>(origin.environment());
        variables
                .entrySet()
                .removeIf(each -> !OF_ORIGIN.contains(each.getKey())
                        && !named.contains(each.getKey())
                        && !VariableFilter.mayTravel(each.getKey(), each.getValue()));
        JobSpec.Nodes nodes = spec.nodes();
        JobSpec moved = spec.with(new JobSpec.Origin(
                        origin.directory(),
                        origin.submitDirectory(),
                        origin.typed(),
                        variables,
                        origin.umask(),
                        origin.stackBytes(),
                        origin.coreBytes(),
                        false))
                .with(new JobSpec.Nodes(
                        nodes.on(),
                        nodes.exclude(),
                        nodes.tags(),
                        true,
                        nodes.network(),
                        nodes.longestWait(),
                        nodes.waitsForVolunteers()));
        JobSpec.Script script = spec.task().script();
        // One that starts steps stays with its deputy, which outlasts the job's nodes. Its steps are confined in any
        // case.
        if (script != null && !script.runsOnWorkers())
            return moved.with(spec.task().placed(false, !JobCalls.startsSteps(script)));
        return spec.sandboxing() != null ? moved : moved.with(JobSpec.Sandboxing.of(null, null));
    }

    private HandOverCall.Sandboxed deputyOn(NodeInfo taker, HandedJob job) throws IOException {
        Map<String, String> links = new TreeMap<>();
        for (String top : UsersFiles.tops()) {
            if (Files.isSymbolicLink(RawPaths.of(top)))
                links.put(top, RawPaths.text(Files.readSymbolicLink(RawPaths.of(top))));
        }
        return new HandOverCall.Sandboxed(
                identity.deputyOn(taker.id()),
                deputyName(choice.self().name(), taker.name()),
                System.getProperty("user.name"),
                Home.uid(),
                job.reach().home(),
                UsersFiles.tops().stream()
                        .filter(top -> !links.containsKey(top))
                        .toList(),
                links,
                PublicSystem.installation(),
                PublicSystem.javaHome());
    }

    /** Blocks until the job is on its taker's disk. Closing {@code connections} cuts it short. {@code say} hears how far it has come. */
    public synchronized JobId send(Draft draft, Resources connections, Consumer<String> say) throws IOException {
        TakerLink taker = handed.linkTo(draft.taker.id());
        HandedJob job = draft.job;
        draft.remarks.forEach(say);
        BiConsumer<HandOver.Effect, @Nullable Failure> user = (effect, why) -> {
            if (effect == HandOver.Effect.TELL_TAKEN)
                say.accept(taker.name() + " has job " + job.id() + ", and this machine may go off");
            else if (effect == HandOver.Effect.TELL_NO_JOB)
                throw Objects.requireNonNull(why).exception();
            else
                throw Failure.tryAgain(
                                "job " + job.id() + " belongs to " + taker.name()
                                        + " now, which has not said that it has it",
                                Objects.requireNonNull(why).cause(),
                                "do not submit it again; keep this machine on until `potluck why " + job.id()
                                        + "` no longer says that it is being handed over")
                        .exception();
        };
        synchronized (taker) {
            taker.rename(draft.taker.name());
            try {
                Failure trouble = upload(draft, taker, connections, say);
                handed.advance(taker, job, trouble == null ? HandOver.Event.SENT : HandOver.Event.CUT, trouble, user);
            } finally {
                handed.follow(taker);
            }
        }
        return job.id();
    }

    /** Gives what has gone wrong. */
    private @Nullable Failure upload(Draft draft, TakerLink taker, Resources connections, Consumer<String> say) {
        try {
            new Upload(clock, taker, connections, say)
                    .send(
                            deputyOn(draft.taker, draft.job),
                            draft.job.reach(),
                            taker.jobs().stream().map(HandedJob::reach).toList(),
                            home.secrets(),
                            home.handedDir().resolve("own-system"));
            return null;
        } catch (FailureException e) {
            return e.failure();
        } catch (IOException | UncheckedIOException e) {
            return connections.isClosed()
                    ? Outcome.cancelled("it was interrupted").failure()
                    : Failure.tryAgain(
                            "cannot hand the job to " + taker.name(),
                            Causes.of(e),
                            "there is no job yet, so try again; what has arrived is not sent again");
        }
    }
}
