package potluck.coordinator;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.core.JobId;
import potluck.core.NodeId;
import potluck.mesh.identity.PolicyStore;
import potluck.mesh.membership.Messenger;
import potluck.mesh.membership.NodeInfo;
import potluck.mesh.membership.Roster;
import potluck.platform.Causes;
import potluck.platform.Json;
import potluck.platform.time.Scheduler;
import potluck.protocol.local.History;
import potluck.protocol.local.History.Entry;
import potluck.protocol.local.JobSummary;

/** Keeps a line for each finished job of this node. The staff's nodes keep everybody's, since a student's laptop is off when they ask. */
public final class PoolHistory {
    private static final Logger LOG = LoggerFactory.getLogger(PoolHistory.class);
    private static final long MOST_FILE_BYTES = 4 << 20;
    private static final int MOST_IN_ANSWER = 2000;
    private static final int MOST_LINE_BYTES = 2000;
    private static final Duration ANSWER_TIMEOUT = Duration.ofSeconds(3);

    private record Span(long millis) {}

    private record Entries(List<Entry> all) {}

    private record Key(NodeId node, JobId job) {}

    private static final Messenger.Topic<Entry> ENDED = new Messenger.Topic<>("ended", Entry.class);
    private static final Messenger.Question<Span, Entries> OWN =
            new Messenger.Question<>("history", Span.class, Entries.class);

    private final Scheduler scheduler;
    private final Roster roster;
    private final PolicyStore policy;
    private final Messenger messenger;
    private final Path file;
    private final Path older;

    public PoolHistory(
            Scheduler scheduler, Roster roster, PolicyStore policy, Messenger messenger, Jobs jobs, Path file) {
        this.scheduler = scheduler;
        this.roster = roster;
        this.policy = policy;
        this.messenger = messenger;
        this.file = file;
        older = Path.of(file + ".old");
        jobs.onEnd(this::ended);
        messenger.listen(ENDED, (from, entry) -> {
            if (entry.node().equals(from) && isStaff()) scheduler.run(() -> append(List.of(entry)));
        });
        messenger.answer(OWN, (from, span) -> {
            List<Entry> own = within(span, read().values().stream())
                    .filter(entry -> !roster.isOther(entry.node()))
                    .toList();
            return new Entries(own.subList(Math.max(0, own.size() - MOST_IN_ANSWER), own.size()));
        });
    }

    private boolean isStaff() {
        return policy.current().isStaff(roster.self().id());
    }

    /** A deputy's job counts for its submitter, once that has its results. */
    private void ended(JobSummary job, double slotSeconds) {
        if (roster.self().isDeputy()) return;
        Entry entry = new Entry(
                job.id(),
                roster.self().id(),
                job.submitter(),
                job.user(),
                job.command(),
                job.name(),
                job.state(),
                Objects.requireNonNull(job.exitCode()),
                job.n(),
                job.started(),
                Objects.requireNonNull(job.ended()),
                slotSeconds);
        append(List.of(entry));
        roster.others().stream()
                .map(NodeInfo::id)
                .filter(policy.current()::isStaff)
                .forEach(node -> messenger.send(node, ENDED, entry));
    }

    /** Each entry begins its own line, so one that a crash has cut short spoils no other. */
    private synchronized void append(List<Entry> entries) {
        StringBuilder lines = new StringBuilder();
        entries.stream()
                .map(Json::write)
                .filter(line -> line.length <= MOST_LINE_BYTES)
                .forEach(line -> lines.append('\n').append(new String(line, UTF_8)));
        try {
            if (file.toFile().length() > MOST_FILE_BYTES) Files.move(file, older, StandardCopyOption.REPLACE_EXISTING);
            Files.writeString(file, lines, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
        } catch (IOException e) {
            LOG.warn("cannot add to {}: {}", file, e.toString());
        }
    }

    private static String textOf(Path path) {
        try {
            return Files.exists(path) ? new String(Files.readAllBytes(path), UTF_8) : "";
        } catch (IOException e) {
            throw Causes.asFailure("cannot read " + path, e).exception();
        }
    }

    private Map<Key, Entry> read() {
        List<String> texts;
        synchronized (this) {
            texts = List.of(textOf(older), textOf(file));
        }
        Map<Key, Entry> entries = new LinkedHashMap<>();
        texts.stream().flatMap(String::lines).filter(line -> !line.isEmpty()).forEach(line -> {
            try {
                Entry entry = Json.read(line.getBytes(UTF_8), Entry.class);
                entries.put(new Key(entry.node(), entry.id()), entry);
            } catch (IOException e) {
                LOG.debug("a damaged line in {}", file);
            }
        });
        return entries;
    }

    private Stream<Entry> within(Span span, Stream<Entry> entries) {
        long now = scheduler.wallMillis();
        return entries.filter(entry -> span.millis() == 0 || now - entry.ended() <= span.millis());
    }

    /** Of the last so many milliseconds; 0 for all. It asks every member that is on. */
    public History list(long millis) {
        Span span = new Span(millis);
        List<NodeInfo> others = roster.others();
        Map<NodeId, Entries> answers = messenger.askAll(others, OWN, span, ANSWER_TIMEOUT);
        Map<Key, Entry> all = read();
        List<Entry> news = new ArrayList<>();
        answers.forEach((node, answer) -> answer.all().stream()
                .filter(entry -> entry.node().equals(node))
                .forEach(entry -> {
                    if (all.putIfAbsent(new Key(node, entry.id()), entry) == null) news.add(entry);
                }));
        if (isStaff()) append(news);
        return History.of(
                within(span, all.values().stream()).toList(),
                others.stream()
                        .filter(node -> !answers.containsKey(node.id()))
                        .map(NodeInfo::name)
                        .toList());
    }
}
