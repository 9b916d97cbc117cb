package potluck.recruit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.core.Text;
import potluck.mesh.membership.NodeInfo;
import potluck.mesh.membership.Roster;
import potluck.platform.Causes;
import potluck.platform.Digests;
import potluck.platform.Quietly;
import potluck.platform.host.SystemFiles;
import potluck.platform.state.Home;
import potluck.platform.state.StateFile;
import potluck.platform.time.Scheduler;
import potluck.protocol.local.Recruit;
import potluck.protocol.local.RecruitOrder;

/** The owner's recruits. It follows their batch jobs while any is in a queue, also after a restart. */
public final class Recruiter {
    private static final Logger LOG = LoggerFactory.getLogger(Recruiter.class);
    private static final Pattern JOB_TAG = Pattern.compile("job-([0-9a-f]{8})");
    private static final Duration TICK = Duration.ofSeconds(1);
    private static final Duration REMOVAL_TIMEOUT = Duration.ofSeconds(30);
    private static final Duration REMOVAL_GLANCE = Duration.ofMillis(400);
    private static final int ENDED_KEPT = 20;

    private final Scheduler scheduler;
    private final Home home;
    private final Roster roster;
    private final Invites invites;
    private final Kit kit;
    private final List<Recruitment> recruitments = new CopyOnWriteArrayList<>();
    private final Object submitting = new Object();
    private boolean closed;
    private volatile Runnable onChange = () -> {};
    private Scheduler.@Nullable Timer ticker;
    private List<Recruit> announced = List.of();

    public Recruiter(Scheduler scheduler, Home home, Roster roster, Invites invites) {
        this.scheduler = scheduler;
        this.home = home;
        this.roster = roster;
        this.invites = invites;
        kit = new Kit(home.recruitKitDir());
        for (Path directory : SystemFiles.list(home.recruitsDir())) {
            Recruitment.load(directory).ifPresent(saved -> {
                if (saved.terms().submission().isEmpty()) scheduler.run(() -> abandon(directory, saved.terms(), true));
                else recruitments.add(new Recruitment(scheduler, directory, saved, roster, invites));
            });
        }
        recruitments.sort(Comparator.comparingLong(recruitment -> recruitment.terms.submitted()));
    }

    /** A node that was recruited for one job goes with that job, so no other may count on it. */
    public static boolean mayServe(NodeInfo node, JobId job) {
        return !isBoundToAJob(node) || node.tags().contains(tagOf(job));
    }

    public static boolean isBoundToAJob(NodeInfo node) {
        return node.tags().stream().anyMatch(JOB_TAG.asMatchPredicate());
    }

    private static String tagOf(JobId job) {
        return "job-" + job;
    }

    public void onChange(Runnable listener) {
        onChange = listener;
    }

    /** Takes up what an earlier run of the agent left. Its jobs ended with it, so their recruits go. */
    public void start() {
        roster.onChange(node -> recruitments.forEach(Recruitment::expectChange));
        List<Recruitment> orphans = boundToJobs();
        if (!orphans.isEmpty()) scheduler.run(() -> dismissAtOnce(orphans));
        follow();
    }

    private List<Recruitment> boundToJobs() {
        return recruitments.stream().filter(each -> each.terms.job() != null).toList();
    }

    /** Fails if the order is bad, or cannot be submitted from this node. */
    public void check(RecruitOrder order) {
        BatchSystem.of(order.system(), home.recruitsDir(), order.environment()).check(order);
        RecruitScript.settings(order, List.of());
        invites.requireOwner();
    }

    /** Whether the next submission must first spend some seconds on packing the kit. */
    public boolean mustPack() {
        return !kit.isPacked();
    }

    /** Submits the batch jobs. With {@code job}, they serve only that one. Their nodes get {@code tags}. */
    public List<Recruit> enlist(RecruitOrder order, @Nullable JobId job, List<String> tags) throws IOException {
        check(order);
        Path directory = home.recruitsDir().resolve(Digests.randomHex(8));
        Map<String, String> environment = BatchSystem.settingsIn(order.environment());
        BatchSystem system = BatchSystem.of(order.system(), directory, environment);
        Invites.Issued invite = invites.issueForRecruits();
        Recruitment.Saved draft = new Recruitment.Saved(
                new Recruitment.Terms(order.system(), "", invite.id(), job, scheduler.wallMillis(), environment),
                Collections.nCopies(order.count(), new Recruitment.Member(BatchJob.SUBMITTED, null, "")));
        List<String> allTags = Stream.concat(
                        tags.stream(), Stream.ofNullable(job).map(Recruiter::tagOf))
                .toList();
        try {
            furnish(directory, RecruitScript.of(order, directory, allTags), invite);
            // Before the jobs exist, so that they are found again if the agent dies meanwhile.
            Recruitment.save(directory, draft);
        } catch (IOException | RuntimeException e) {
            Quietly.deleteTree(directory);
            throw e;
        }
        return submit(system, order, draft).recruits();
    }

    private void furnish(Path directory, String script, Invites.Issued invite) throws IOException {
        StateFile.replace(directory.resolve(BatchSystem.SCRIPT), script.getBytes(UTF_8), false);
        Files.setPosixFilePermissions(
                directory.resolve(BatchSystem.SCRIPT), PosixFilePermissions.fromString("rwx------"));
        try {
            kit.placeAt(directory.resolve(BatchSystem.KIT));
        } catch (IOException e) {
            throw Causes.asFailure("cannot pack potluck and Java for the recruits", e)
                    .exception();
        }
        StateFile.replace(directory.resolve(BatchSystem.INVITE), invite.text().getBytes(UTF_8), false);
    }

    private Recruitment submit(BatchSystem system, RecruitOrder order, Recruitment.Saved draft) throws IOException {
        synchronized (submitting) {
            Recruitment.Saved saved;
            try {
                if (closed) throw new IOException("the agent is stopping");
                saved = draft.submittedAs(system.submit(order));
            } catch (IOException e) {
                abandon(system.directory, draft.terms(), e instanceof BatchSystem.UnknownOutcomeException);
                throw Failure.cannot(
                                system.title() + " refused the recruits",
                                Causes.of(e),
                                "check that you can submit a job from here, and any --batch-option")
                        .exception();
            }
            LOG.info(
                    "submitted {} to {} as {}",
                    Text.count(order.count(), "recruit"),
                    system.title(),
                    saved.terms().submission());
            Recruitment recruitment = new Recruitment(scheduler, system.directory, saved, roster, invites);
            recruitments.add(recruitment);
            follow();
            Recruitment.save(system.directory, saved);
            return recruitment;
        }
    }

    /** Undoes a submission that gave no id. What fails is tried again at the next start. */
    private void abandon(Path directory, Recruitment.Terms terms, boolean mayBeQueued) {
        try {
            invites.retire(terms.invite(), List.of());
            Files.deleteIfExists(directory.resolve(BatchSystem.KIT));
            if (mayBeQueued)
                BatchSystem.of(terms.system(), directory, terms.environment()).removeLabelled();
            Quietly.deleteTree(directory);
        } catch (IOException e) {
            LOG.warn("cannot look for the batch jobs of {}: {}", directory, Causes.of(e));
        }
    }

    /** The oldest first. */
    public List<Recruit> list(boolean fresh) {
        if (fresh) {
            try {
                for (Recruitment recruitment : recruitments) recruitment.refresh();
            } catch (IOException e) {
                throw Failure.tryAgain("cannot ask the batch system", Causes.of(e), "try again when it answers")
                        .exception();
            }
        }
        return recruitments.stream().flatMap(each -> each.recruits().stream()).toList();
    }

    /** Dismisses those with these names or batch ids, or all. Gives how many were still in a queue. */
    public long dismiss(List<String> words) {
        // Or one that has just left its queue would be counted.
        recruitments.forEach(Recruitment::refreshOrLog);
        List<Recruit> all = list(false);
        for (String word : words) {
            if (all.stream().anyMatch(recruit -> isMeant(recruit, word))) continue;
            throw Failure.cannot(
                            "there is no recruit " + word,
                            "none has that name or batch id",
                            "see `potluck recruit --list`")
                    .exception();
        }
        return dismiss(recruit -> words.isEmpty() || words.stream().anyMatch(word -> isMeant(recruit, word)));
    }

    /** The id of a submission, such as 12, means all its jobs, such as 12.0 or 12_0. */
    static boolean isMeant(Recruit recruit, String word) {
        return Stream.of(recruit.name(), recruit.batchId())
                .anyMatch(id ->
                        id.equals(word) || id.replaceFirst("[._]\\d+$", "").equals(word));
    }

    /** Returns when their jobs have left the queue, and fails if they do not. */
    public long dismiss(Predicate<Recruit> chosen) {
        List<Recruitment> affected = recruitments.stream()
                .filter(each -> each.recruits().stream().anyMatch(chosen))
                .toList();
        String trouble = "it has not removed them yet";
        for (Recruitment recruitment : affected) {
            try {
                recruitment.dismiss(chosen);
            } catch (IOException e) {
                trouble = Causes.of(e);
            }
        }
        long count = lingering(affected).size();
        long deadline = scheduler.millis() + REMOVAL_TIMEOUT.toMillis();
        while (!lingering(affected).isEmpty() && scheduler.millis() < deadline) {
            LockSupport.parkNanos(REMOVAL_GLANCE.toNanos());
            affected.forEach(Recruitment::refreshOrLog);
        }
        tidy();
        if (lingering(affected).isEmpty()) return count;
        throw Failure.tryAgain(
                        "these batch jobs are still in the queue: " + String.join(" ", lingering(affected)),
                        trouble,
                        "if they stay, remove them with condor_rm or scancel")
                .exception();
    }

    private static List<String> lingering(List<Recruitment> among) {
        return among.stream().flatMap(each -> each.lingering().stream()).toList();
    }

    private synchronized void follow() {
        if (ticker == null && !recruitments.stream().allMatch(Recruitment::isOver))
            ticker = scheduler.every(TICK, this::tick);
    }

    private void tick() {
        recruitments.stream().filter(Recruitment::isDue).forEach(Recruitment::refreshOrLog);
        tidy();
    }

    /** What has ended by itself stays listed for a while, since its reasons are of interest. */
    private synchronized void tidy() {
        List<Recruitment> over =
                recruitments.stream().filter(Recruitment::isOver).toList();
        for (int i = 0; i < over.size(); i++) {
            boolean old = i < over.size() - ENDED_KEPT && over.get(i).terms.job() == null;
            if (!old && !over.get(i).wasDismissed()) continue;
            recruitments.remove(over.get(i));
            over.get(i).delete();
        }
        List<Recruit> now = list(false);
        if (!now.equals(announced)) onChange.run();
        announced = now;
        if (ticker != null && recruitments.stream().allMatch(Recruitment::isOver)) {
            ticker.cancel();
            ticker = null;
        }
    }

    private void dismissAtOnce(List<Recruitment> which) {
        for (Recruitment recruitment : which) {
            try {
                if (!recruitment.wasDismissed()) recruitment.dismiss(recruit -> true);
            } catch (IOException e) {
                LOG.warn("cannot remove the batch jobs {}: {}", recruitment.terms.submission(), Causes.of(e));
            }
        }
        tidy();
    }

    /** The recruits of jobs go with the agent. The others serve the rest of the pool until they are idle. */
    public void close() {
        synchronized (submitting) {
            closed = true;
        }
        dismissAtOnce(boundToJobs());
    }
}
