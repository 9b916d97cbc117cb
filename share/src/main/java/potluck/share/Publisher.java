package potluck.share;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.core.Failure;
import potluck.core.FailureException;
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
    private final Path localJobs;

    /** {@code areas} has the {@code --share} first, if there is one. */
    Publisher(Store store, List<Area> areas, Path localJobs) {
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
        if (sharedDir && areas.get(0).isExport()) throw noSharedDir("this node has no --share directory");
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
            Path directory = postings.isEmpty()
                    ? JobDirectory.writeLocal(localJobs, id, hostfile)
                    : postings.get(0).directory();
            var placement = new PublishedJob.Placement(directory, postings, warnings);
            return new PublishedJob(job, attempt, ticket(id, bundles, postings, sharedDir), placement, bundles, pins);
        } catch (IOException | RuntimeException e) {
            postings.forEach(posting -> posting.withdraw(false));
            pins.close();
            throw e;
        }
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
        else areas.forEach(area -> area.forget(directory));
    }

    /** Returns a line for each share that could not take the job. */
    private List<String> post(Area.Order order, boolean lasting, List<Area.Posting> postings) throws IOException {
        List<String> warnings = new ArrayList<>();
        for (Area area : areas) {
            // All ranks of a job with a shared directory have the --share, so nobody would read the export.
            if (!area.isOffered() || (order.shared() != null && area.isExport())) continue;
            try {
                postings.add(area.publish(order, lasting && postings.isEmpty()));
            } catch (IOException e) {
                Failures.stopIfInterrupted();
                String warning = "cannot write to the share " + area.mount() + ": " + Failures.describe(e);
                if (order.shared() != null) throw noSharedDir(warning);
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

    static FailureException noSharedDir(String cause) {
        return Failure.cannot(
                        "--shared-dir needs a directory that every node of the job can write",
                        cause,
                        "mount one writable directory on all of them and start each agent with --share DIR,"
                                + " or run without --shared-dir")
                .exception();
    }
}
