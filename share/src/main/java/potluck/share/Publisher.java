package potluck.share;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.core.JobId;
import potluck.share.content.Disk;
import potluck.share.content.Failures;
import potluck.share.content.JobTicket;
import potluck.share.content.Manifest;
import potluck.share.content.SafeNames;
import potluck.share.content.SizeLimits;
import potluck.share.mount.Area;
import potluck.share.mount.JobDirectory;
import potluck.share.store.Snapshot;
import potluck.share.store.Store;

/** The submitter's side: gives a job its directory on every share that this node can write. */
final class Publisher {
    private static final Logger LOG = LoggerFactory.getLogger(Publisher.class);

    private final Store store;
    private final List<Area> areas;
    private final Area own;
    private final Path localJobs;

    /** {@code areas} has the {@code --share} first, if there is one. No worker mounts {@code own}. */
    Publisher(Store store, List<Area> areas, Area own, Path localJobs) {
        this.own = own;
        this.store = store;
        this.areas = areas;
        this.localJobs = localJobs;
    }

    PublishedJob publish(JobId job, int attempt, Map<String, Snapshot> bundles, String hostfile, boolean sharedDir)
            throws IOException {
        SizeLimits.require(
                bundles.values().stream()
                        .mapToLong(bundle -> bundle.manifest().entryCount())
                        .sum(),
                bundles.values().stream().mapToLong(Snapshot::bytes).sum());

        Snapshot work = bundles.get(Share.WORK);
        Manifest shared = !sharedDir ? null : work == null ? Manifest.EMPTY : work.manifest();
        String id = job + "-" + attempt + "-" + SafeNames.unique();

        // Pinned again, so that the caller may close its bundles before the job.
        Store.Pins pins = store.pins();
        for (Snapshot bundle : bundles.values()) {
            pins.pin(bundle.id(), false);
            bundle.manifest().files().forEach(file -> pins.pin(file.content(), file.executable()));
        }
        List<Area.Posting> postings = new ArrayList<>();
        try {
            List<String> warnings = post(new Area.Order(id, bundles, hostfile, shared), true, postings);
            Map<String, Snapshot> offered = new TreeMap<>(bundles);
            boolean isServed = sharedDir && postings.isEmpty();
            if (isServed) offered.remove(Share.WORK);
            JobTicket ticket = ticket(id, offered, postings, sharedDir);
            if (isServed) postings.add(own.publish(new Area.Order(id, Map.of(), hostfile, shared), true));
            Path directory = postings.isEmpty()
                    ? JobDirectory.writeLocal(localJobs, id, hostfile)
                    : postings.get(0).directory();
            var placement = new PublishedJob.Placement(directory, postings, warnings);
            return new PublishedJob(job, attempt, ticket, placement, PublishedJob.Contents.of(bundles), pins);
        } catch (IOException | RuntimeException e) {
            postings.forEach(posting -> posting.withdraw(false));
            pins.close();
            throw e;
        }
    }

    PublishedJob reopen(JobId job, int attempt, JobTicket ticket, Path hostfile, PublishedJob.Contents contents)
            throws IOException {
        Path directory = Objects.requireNonNull(hostfile.getParent());
        List<Area.Posting> postings = Stream.concat(areas.stream(), Stream.of(own))
                .flatMap(area -> area.reopen(directory).stream())
                .limit(1)
                .toList();
        if (ticket.sharedDir() && postings.isEmpty())
            throw new IOException(directory + " is on none of this agent's shares");
        return new PublishedJob(
                job,
                attempt,
                ticket,
                new PublishedJob.Placement(directory, postings, List.of()),
                contents,
                store.pins());
    }

    /** Publishes a bundle that is no job's. The caller withdraws what is added to {@code postings}. */
    ShareOffer offer(Snapshot sample, List<Area.Posting> postings) throws IOException {
        String id = "offer-" + SafeNames.unique();
        Map<String, Snapshot> bundles = Map.of("sample", sample);
        List<String> problems = post(new Area.Order(id, bundles, "", null), false, postings);
        return new ShareOffer(ticket(id, bundles, postings, false), problems);
    }

    void forget(Path hostfile) {
        Path directory = hostfile.toAbsolutePath().normalize().getParent();
        if (directory == null || !hostfile.endsWith(JobDirectory.HOSTFILE)) return;
        if (localJobs.equals(directory.getParent())) Disk.deleteQuietly(directory);
        else Stream.concat(areas.stream(), Stream.of(own)).forEach(area -> area.forget(directory));
    }

    /** Returns a line for each share that could not take the job. */
    private List<String> post(Area.Order order, boolean lasting, List<Area.Posting> postings) throws IOException {
        List<String> warnings = new ArrayList<>();
        for (Area area : areas) {
            // The export is read-only, so it cannot hold a shared directory.
            if (!area.isOffered() || (order.shared() != null && area.isExport())) continue;
            try {
                postings.add(area.publish(order, lasting && postings.isEmpty()));
            } catch (IOException e) {
                Failures.stopIfInterrupted();
                String warning = "cannot write to the share " + area.mount() + ": " + Failures.describe(e);

                LOG.warn("{}", warning);
                warnings.add(warning);
            }
        }
        return warnings;
    }

    private static JobTicket ticket(
            String id, Map<String, Snapshot> bundles, List<Area.Posting> postings, boolean sharedDir) {
        Map<String, JobTicket.BundleId> ids = new TreeMap<>();
        bundles.forEach((name, bundle) -> ids.put(name, JobTicket.BundleId.of(bundle.id())));
        List<JobTicket.Location> locations =
                postings.stream().map(Area.Posting::location).toList();
        return new JobTicket(JobTicket.VERSION, id, ids, locations, sharedDir);
    }
}
