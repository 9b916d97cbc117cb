package potluck.recruit;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.core.JobId;
import potluck.core.NodeId;
import potluck.mesh.membership.NodeInfo;
import potluck.mesh.membership.Roster;
import potluck.platform.Causes;
import potluck.platform.Quietly;
import potluck.platform.state.Home;
import potluck.platform.state.StateFile;
import potluck.platform.time.Scheduler;
import potluck.protocol.local.Recruit;

/** One submission of batch jobs with an invite of its own, until the last of them has left the queue. */
final class Recruitment {
    private static final Logger LOG = LoggerFactory.getLogger(Recruitment.class);

    private static final int DELIVERIES_AT_ONCE = 8;
    private static final int MAX_REASON = 1000;
    // The queue is asked less often the longer nothing has changed, since a batch system serves many people.
    private static final long MIN_PAUSE_MILLIS = 900;
    private static final long MAX_PAUSE_MILLIS = 30_000;
    private static final int CALM_PER_PAUSE = 10;

    /** What a later run of the agent needs. {@code submission} is "" until the batch system has taken the jobs. */
    record Terms(
            String system,
            String submission,
            String invite,
            @Nullable JobId job,
            long submitted,
            Map<String, String> environment) {}

    /** {@code node} is set once it has joined. {@code removal} is why potluck removes its job, or "". */
    record Member(BatchJob batch, @Nullable NodeId node, String removal) {
        boolean isRemoved() {
            return !removal.isEmpty();
        }

        boolean isGone() {
            return batch.phase() == BatchJob.Phase.GONE;
        }
    }

    record Saved(Terms terms, List<Member> members) {
        Saved submittedAs(String submission) {
            return new Saved(
                    new Terms(terms.system, submission, terms.invite, terms.job, terms.submitted, terms.environment),
                    members);
        }
    }

    private final Scheduler scheduler;
    final Terms terms;
    private final Path directory;
    private final BatchSystem system;
    private final Roster roster;
    private final Invites invites;
    // For each job that is being sent its files, or has been: what went wrong, or "".
    private final Map<Integer, CompletableFuture<String>> deliveries = new HashMap<>();
    private final Semaphore deliveryRoom = new Semaphore(DELIVERIES_AT_ONCE);
    private volatile List<Member> members;
    private volatile long changedAt;
    private volatile long askedAt;

    Recruitment(Scheduler scheduler, Path directory, Saved saved, Roster roster, Invites invites) {
        this.scheduler = scheduler;
        changedAt = scheduler.millis();
        this.directory = directory;
        this.terms = saved.terms();
        this.members = saved.members();
        this.roster = roster;
        this.invites = invites;
        system = BatchSystem.of(terms.system(), directory, terms.environment());
    }

    static Optional<Saved> load(Path directory) {
        return StateFile.readIfSound(directory.resolve(Home.RECORD), Saved.class);
    }

    static void save(Path directory, Saved saved) throws IOException {
        StateFile.write(directory.resolve(Home.RECORD), saved);
    }

    private String nameOf(int index) {
        return terms.system() + "-" + system.idOf(terms.submission(), index);
    }

    private Optional<NodeId> nodeOf(int index) {
        String name = nameOf(index);
        return roster.others().stream()
                .filter(node -> node.invite().equals(terms.invite())
                        && (node.name().equals(name) || node.name().startsWith(name + "-")))
                .map(NodeInfo::id)
                .findFirst();
    }

    List<Recruit> recruits() {
        List<Member> now = members;
        return IntStream.range(0, now.size())
                .mapToObj(index -> {
                    Member member = now.get(index);
                    String state = stateOf(member, nodeOf(index).isPresent());
                    String reason = member.batch().reason();
                    return new Recruit(
                            nameOf(index),
                            terms.system(),
                            system.idOf(terms.submission(), index),
                            state,
                            member.batch().machine(),
                            member.isRemoved() ? member.removal() : state.equals(Recruit.JOINED) ? "" : reason,
                            terms.job());
                })
                .toList();
    }

    static String stateOf(Member member, boolean present) {
        BatchJob.Phase phase = member.batch().phase();
        if (member.isRemoved()) return Recruit.LEFT;
        if (phase == BatchJob.Phase.HELD) return Recruit.HELD;
        if (present && phase != BatchJob.Phase.GONE) return Recruit.JOINED;
        if (member.node() != null) return Recruit.LEFT;
        return switch (phase) {
            case WAITING -> Recruit.QUEUED;
            case GONE -> Recruit.FAILED;
            default -> Recruit.STARTING;
        };
    }

    boolean isOver() {
        return members.stream().allMatch(Member::isGone);
    }

    boolean wasDismissed() {
        return members.stream().allMatch(member -> member.removal().equals(Recruit.DISMISSED));
    }

    /** A node has come or gone, so the queue will change too. */
    void expectChange() {
        changedAt = scheduler.millis();
    }

    boolean isDue() {
        long pause = Math.min(MAX_PAUSE_MILLIS, (askedAt - changedAt) / CALM_PER_PAUSE);
        return !isOver() && scheduler.millis() - askedAt >= Math.max(MIN_PAUSE_MILLIS, pause);
    }

    /** Asks the batch system, and does what follows from its answer. */
    synchronized void refresh() throws IOException {
        if (isOver()) return;
        askedAt = scheduler.millis();
        IntFunction<BatchJob> answer = system.query(terms.submission());
        List<Member> updated = new ArrayList<>();
        for (int index = 0; index < members.size(); index++) {
            Member was = members.get(index);
            updated.add(was.isGone() ? was : update(index, was, answer.apply(index)));
        }
        change(updated);
    }

    private Member update(int index, Member was, BatchJob now) throws IOException {
        NodeId node = nodeOf(index).orElse(was.node());
        BatchJob.Phase phase = now.phase();
        // HTCondor queues an evicted job again, and its invite would no longer let it in.
        boolean evicted = !was.isRemoved() && was.node() != null && phase == BatchJob.Phase.WAITING;
        String removal = evicted ? system.title() + " evicted it" : was.removal();
        String reason = now.reason();
        if (phase == BatchJob.Phase.GONE) {
            if (reason.isEmpty()) reason = system.title() + " no longer knows the job";
        } else if (!removal.isEmpty()) {
            if (phase != BatchJob.Phase.ENDING) system.remove(system.idOf(terms.submission(), index));
        } else if (phase == BatchJob.Phase.RUNNING && node == null) {
            reason = supply(index, now);
        }
        String machine = now.machine().isEmpty() ? was.batch().machine() : now.machine();
        return new Member(new BatchJob(phase, machine, oneLine(reason), now.allocation()), node, removal);
    }

    /** Gives what went wrong, or "". The job may not have made its directory yet, so this is tried again. */
    private String supply(int index, BatchJob job) {
        CompletableFuture<String> last = deliveries.get(index);
        String trouble = last == null ? "" : last.getNow("");
        if (last == null || !trouble.isEmpty()) deliveries.put(index, scheduler.call(() -> deliver(job)));
        return trouble;
    }

    private String deliver(BatchJob job) throws InterruptedException {
        deliveryRoom.acquire();
        try {
            system.deliver(job);
            return "";
        } catch (IOException e) {
            return "its files have not reached it: " + Causes.of(e);
        } finally {
            deliveryRoom.release();
        }
    }

    /** A failure that a recruit printed has several lines, of which the remedy is for somebody at that machine. */
    static String oneLine(String words) {
        String line = words.replaceFirst("(?s).*potluck: ", "")
                .replaceFirst("(?s)\\s+remedy: .*", "")
                .replaceFirst("\\s+cause: +", ": ")
                .replaceAll("\\s+", " ")
                .strip();
        return line.substring(0, Math.min(line.length(), MAX_REASON));
    }

    private void change(List<Member> updated) throws IOException {
        if (updated.equals(members)) return;
        // First, so that the next refresh tries again if this fails.
        if (updated.stream().allMatch(member -> member.node() != null || member.isRemoved() || member.isGone()))
            retire(updated);
        members = List.copyOf(updated);
        expectChange();
        save(directory, new Saved(terms, members));
    }

    /** Nobody else is to come. Those that have left are shut out too, since their keys stayed on borrowed disks. */
    private void retire(List<Member> updated) throws IOException {
        invites.retire(
                terms.invite(),
                updated.stream()
                        .filter(member -> !member.isGone())
                        .flatMap(member -> Stream.ofNullable(member.node()))
                        .toList());
        Files.deleteIfExists(directory.resolve(BatchSystem.INVITE));
        Files.deleteIfExists(directory.resolve(BatchSystem.KIT));
    }

    /** Removes the batch jobs of the recruits that are {@code chosen}. If that fails, each refresh tries again. */
    synchronized void dismiss(Predicate<Recruit> chosen) throws IOException {
        List<Recruit> recruits = recruits();
        List<Member> updated = new ArrayList<>(members);
        List<String> ids = new ArrayList<>();
        for (int index = 0; index < updated.size(); index++) {
            Member member = updated.get(index);
            if (!chosen.test(recruits.get(index))) continue;
            if (!member.isGone()) ids.add(recruits.get(index).batchId());
            updated.set(index, new Member(member.batch(), nodeOf(index).orElse(member.node()), Recruit.DISMISSED));
        }
        try {
            for (String id : !ids.isEmpty() && recruits.stream().allMatch(chosen) ? List.of(terms.submission()) : ids)
                system.remove(id);
        } finally {
            change(updated);
        }
    }

    /** The batch jobs that potluck is removing and that are still in the queue. */
    List<String> lingering() {
        List<Member> now = members;
        return IntStream.range(0, now.size())
                .filter(index -> now.get(index).isRemoved() && !now.get(index).isGone())
                .mapToObj(index -> system.idOf(terms.submission(), index))
                .toList();
    }

    void refreshOrLog() {
        try {
            refresh();
        } catch (IOException e) {
            LOG.warn("cannot follow {}'s jobs {}: {}", system.title(), terms.submission(), Causes.of(e));
        }
    }

    /** Under the lock, or a refresh that has just seen the end would write the record again. */
    synchronized void delete() {
        Quietly.deleteTree(directory);
    }
}
