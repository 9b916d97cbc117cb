package potluck.worker;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import potluck.core.reservation.Attempt;
import potluck.node.reservation.SlotGrants;
import potluck.platform.host.SystemFiles;
import potluck.platform.time.Scheduler;
import potluck.share.content.Disk;

/** Keeps each allocation's {@link NodeScratch} until its slots are gone and nothing runs on it. Any thread may call it. */
final class Scratches {
    private static final class Held {
        final NodeScratch scratch;
        // Its slots count as one.
        int users = 1;

        Held(NodeScratch scratch) {
            this.scratch = scratch;
        }
    }

    /** Closing it ends one use. */
    record Use(NodeScratch scratch, Runnable release) implements Closeable {
        @Override
        public void close() {
            release.run();
        }
    }

    private final Scheduler scheduler;
    private final Path directory;
    private final Map<Attempt, Held> held = new HashMap<>();

    Scratches(Scheduler scheduler, Path directory) {
        this.scheduler = scheduler;
        this.directory = directory;
    }

    /** Of what an earlier agent has left, only that of allocations which still have slots stays. */
    void recover(List<SlotGrants.Grant> restored) throws IOException {
        Set<Path> wanted = new HashSet<>();
        for (SlotGrants.Grant grant : restored) {
            try (Use use = use(grant.attempt(), grant)) {
                wanted.add(use.scratch().directory());
            }
        }
        SystemFiles.list(directory).stream()
                .filter(left -> !wanted.contains(left))
                .forEach(Disk::deleteQuietly);
    }

    Use use(Attempt allocation, SlotGrants.Grant grant) throws IOException {
        Held found;
        boolean isNew;
        synchronized (this) {
            Held known = held.get(allocation);
            isNew = known == null;
            found = known != null ? known : new Held(NodeScratch.in(directory.resolve(allocation.toString())));
            held.put(allocation, found);
            found.users++;
        }
        Runnable release = () -> release(allocation, found);
        if (isNew && !grant.onEnd(release)) release.run();
        return new Use(found.scratch, release);
    }

    private synchronized void release(Attempt allocation, Held used) {
        if (--used.users > 0) return;
        held.remove(allocation);
        scheduler.run(() -> Disk.deleteQuietly(used.scratch.directory()));
    }
}
