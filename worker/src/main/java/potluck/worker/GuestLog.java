package potluck.worker;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import potluck.core.JobId;
import potluck.core.reservation.Effect;
import potluck.mesh.membership.Roster;
import potluck.node.reservation.SlotGrants;
import potluck.platform.Quietly;
import potluck.platform.state.StateFile;
import potluck.platform.time.Scheduler;
import potluck.protocol.job.JobProtocol;
import potluck.protocol.local.Guest;

/** Who ran what on this machine, for its volunteer. It keeps the latest {@value #MAX_ENTRIES}. */
public final class GuestLog {
    private static final int MAX_ENTRIES = 1000;
    private static final Duration SAVE_DELAY = Duration.ofSeconds(2);

    private record Saved(List<Guest> guests) {}

    private record Key(JobId job, String submitter) {}

    private final Scheduler scheduler;
    private final Map<Key, Integer> ranksPresent = new HashMap<>();
    private final Path file;
    private final List<Guest> guests = new ArrayList<>();
    private boolean unsaved;

    public GuestLog(Scheduler scheduler, Path file) {
        this.scheduler = scheduler;
        this.file = file;
        // One that never ended did so when the agent died.
        StateFile.readIfSound(file, Saved.class)
                .ifPresent(saved -> saved.guests()
                        .forEach(guest -> guests.add(guest.ended() == null ? endedAt(guest, guest.started()) : guest)));
    }

    /** The parts of one job, such as the tasks of an array, are one entry. Closing the result notes that this part has gone. */
    Closeable arrive(JobProtocol.Order order, String submitter) {
        return arrive(
                new Guest(
                        order.job(),
                        submitter,
                        order.user(),
                        order.command(),
                        order.ranks(),
                        scheduler.wallMillis(),
                        null),
                order.attempt().equals(order.slotsOf()) ? order.ranks() : 0);
    }

    /** A deputy on this machine starts its ranks itself, so only their slots tell of them. */
    public void noteIfHanded(Effect effect, SlotGrants grants, Roster roster) {
        if (!(effect instanceof Effect.Committed commit) || !roster.isDeputyHere(commit.submitter())) return;
        grants.find(commit.attempt()).ifPresent(grant -> {
            Closeable departure = arrive(
                    new Guest(
                            grant.job(),
                            roster.nameOf(grant.submitter()),
                            "",
                            "(handed to this node)",
                            grant.slots(),
                            scheduler.wallMillis(),
                            null),
                    grant.slots());
            if (!grant.onEnd(() -> Quietly.close(departure))) Quietly.close(departure);
        });
    }

    private synchronized Closeable arrive(Guest part, int ranks) {
        String submitter = part.submitter();
        Key key = new Key(part.job(), submitter);
        int present = ranksPresent.merge(key, ranks, Integer::sum);
        int index = indexOf(key);
        Guest before = index < 0 ? null : guests.get(index);
        Guest guest = before == null
                ? part
                : new Guest(
                        before.job(),
                        submitter,
                        before.user(),
                        before.command(),
                        Math.max(before.ranks(), present),
                        before.started(),
                        null);
        if (index >= 0) guests.set(index, guest);
        else guests.add(guest);
        if (guests.size() > MAX_ENTRIES) guests.remove(0);
        saveSoon();
        return () -> depart(key, ranks);
    }

    private int indexOf(Key key) {
        return guests.stream()
                .map(guest -> new Key(guest.job(), guest.submitter()))
                .toList()
                .lastIndexOf(key);
    }

    private synchronized void depart(Key key, int ranks) {
        if (ranksPresent.merge(key, -ranks, Integer::sum) > 0) return;
        ranksPresent.remove(key);
        int index = indexOf(key);
        if (index >= 0) guests.set(index, endedAt(guests.get(index), scheduler.wallMillis()));
        saveSoon();
    }

    private static Guest endedAt(Guest guest, long time) {
        return new Guest(
                guest.job(), guest.submitter(), guest.user(), guest.command(), guest.ranks(), guest.started(), time);
    }

    public synchronized List<Guest> all() {
        return List.copyOf(guests);
    }

    private void saveSoon() {
        if (!unsaved) scheduler.after(SAVE_DELAY, this::save);
        unsaved = true;
    }

    public synchronized void save() throws IOException {
        if (!unsaved) return;
        unsaved = false;
        StateFile.writeLazily(file, new Saved(guests));
    }
}
