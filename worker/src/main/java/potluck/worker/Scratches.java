package potluck.worker;

import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import potluck.node.reservation.SlotGrants;
import potluck.platform.host.SystemFiles;
import potluck.platform.time.Scheduler;
import potluck.share.content.Disk;
import potluck.share.content.SafeNames;

/** Keeps each allocation's {@link NodeScratch} until its slots are gone and nothing runs on it. Any thread may call it. */
final class Scratches {

    private final Path directory;
    private final PerAllocation<NodeScratch> held;

    Scratches(Scheduler scheduler, Path directory) {
        held = new PerAllocation<>(scratch -> scheduler.run(() -> Disk.deleteQuietly(scratch.directory())));
        this.directory = directory;
    }

    /** Of what an earlier agent has left, only that of allocations which still have slots stays. */
    void recover(List<SlotGrants.Grant> restored) throws IOException {
        Set<Path> wanted = new HashSet<>();
        for (SlotGrants.Grant grant : restored) {
            try (var use = use(grant)) {
                wanted.add(use.value().directory());
            }
        }
        SystemFiles.list(directory).stream()
                .filter(left -> !wanted.contains(left))
                .forEach(Disk::deleteQuietly);
    }

    /** For what has no slots. The caller deletes it. */
    NodeScratch apart() throws IOException {
        return NodeScratch.in(directory.resolve(SafeNames.unique()));
    }

    PerAllocation.Use<NodeScratch> use(SlotGrants.Grant grant) throws IOException {
        return held.use(
                grant, () -> NodeScratch.in(directory.resolve(grant.attempt().toString())));
    }
}
