package potluck.agent.worker;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import potluck.platform.state.StateFile;
import potluck.platform.time.Scheduler;
import potluck.protocol.job.JobProtocol;
import potluck.protocol.local.Guest;

/** Who ran what on this machine, for its volunteer. It keeps the latest {@value #MAX_ENTRIES}. */
public final class GuestLog {
    private static final int MAX_ENTRIES = 1000;
    private static final Duration SAVE_DELAY = Duration.ofSeconds(2);

    private record Saved(List<Guest> guests) {}

    private final Scheduler scheduler;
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

    synchronized Guest arrive(JobProtocol.Order order, String submitter) {
        Guest guest = new Guest(
                order.attempt().job(),
                submitter,
                order.user(),
                order.command(),
                order.ranks(),
                System.currentTimeMillis(),
                null);
        guests.add(guest);
        if (guests.size() > MAX_ENTRIES) guests.remove(0);
        saveSoon();
        return guest;
    }

    synchronized void depart(Guest guest) {
        int index = guests.lastIndexOf(guest);
        if (index >= 0) guests.set(index, endedAt(guest, System.currentTimeMillis()));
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
