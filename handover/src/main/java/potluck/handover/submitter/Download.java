package potluck.handover.submitter;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import potluck.core.JobId;
import potluck.core.workspace.Access;
import potluck.core.workspace.Names;
import potluck.core.workspace.Permission;
import potluck.core.workspace.Permissions;
import potluck.core.workspace.Places;
import potluck.core.workspace.Rules;
import potluck.core.workspace.Subject;
import potluck.core.workspace.Verdict;
import potluck.handover.files.TreeEntry;
import potluck.handover.files.TreeList;
import potluck.handover.files.TreeScan;
import potluck.handover.files.TreeWriter;
import potluck.handover.link.HandOverCall;
import potluck.handover.link.Wire;
import potluck.platform.RawPaths;
import potluck.platform.host.DiskSync;
import potluck.platform.state.Home;
import potluck.platform.state.JobDirectories;
import potluck.share.content.Disk;

/**
 * Brings what jobs have changed on their taker into the user's directories. A change has its place only if a worker could have made it, and
 * the user has not changed that file meanwhile. Any other is set aside.
 */
final class Download {
    private record Owner(HandedJob job, Permissions rules) {}

    /** How many files and links have changed here, and for each job what could not have its place. */
    record Result(int changed, Map<JobId, List<String>> setAside) {}

    private final TakerLink taker;
    private final List<Owner> owners;
    private final Function<JobId, Path> records;
    private final Map<JobId, List<String>> setAside = new HashMap<>();
    private final DiskSync unsynced = new DiskSync();
    private final Map<String, TreeEntry> base;
    private int changed;

    /** What none of {@code jobs} accounts for counts as the first's. {@code records} gives each job's directory. */
    Download(TakerLink taker, List<HandedJob> jobs, Function<JobId, Path> records) throws IOException {
        this.taker = taker;
        this.records = records;
        owners = jobs.stream().map(job -> new Owner(job, job.reach().rules())).toList();
        base = TreeList.load(taker.list("base"));
    }

    Result run() throws IOException {
        try (Wire wire = taker.open(new HandOverCall.Pull())) {
            wire.receiveList(taker.list("theirs"));
            Map<String, TreeEntry> theirs = TreeList.load(taker.list("theirs"));
            List<TreeEntry> news = theirs.values().stream()
                    .filter(entry -> !TreeEntry.same(entry, base.get(entry.path())) && !isScratch(entry.path()))
                    .toList();
            TreeList.save(
                    taker.list("wanted"),
                    news.stream().filter(TreeEntry::isFile).toList());
            wire.sendList(taker.list("wanted"));
            List<String> gone = base.keySet().stream()
                    .filter(path -> !theirs.containsKey(path))
                    .sorted(TreeEntry.ORDER.reversed())
                    .toList();
            try {
                for (String path : gone) delete(path);
                for (TreeEntry entry : news) {
                    if (!entry.isFile() || wire.receive(Boolean.class)) take(entry, wire.body());
                }
            } finally {
                unsynced.await();
                TreeList.save(taker.list("base"), base.values());
            }
        }
        return new Result(changed, setAside);
    }

    private boolean isScratch(String path) {
        return path.lastIndexOf('/') == 0
                || owners.stream()
                        .allMatch(owner ->
                                Rules.decide(owner.rules(), Access.WRITE, Subject.at(path)) == Verdict.SCRATCH);
    }

    private Owner ownerOf(String path) {
        return owners.stream()
                .filter(owner -> Places.isBeneath(path, owner.job().reach().directory()))
                .findFirst()
                .orElse(owners.get(0));
    }

    /** A hidden name is the job's own unless the user had it, which the comparison with the base shows. */
    private Verdict verdictOn(String path, Access access, @Nullable TreeEntry mine) {
        Verdict best = Verdict.REFUSE;
        for (Owner owner : owners) {
            if (owner.job().reach().pathsOf(Permission.Kind.LIVE).stream()
                    .map(RawPaths::text)
                    .anyMatch(live -> Places.isBeneath(path, live) && isJobsOwn(path, live, owner)))
                return Verdict.ALLOW;
            Subject subject = mine == null
                    ? Subject.missing(path)
                    : new Subject(path, true, false, mine.isFile() && (mine.mode() & 0111) != 0);
            Verdict verdict = Rules.decide(owner.rules(), access, subject);
            if (verdict == Verdict.ALLOW) return verdict;
            if (verdict == Verdict.KEEP_FIRST) best = verdict;
        }
        return best;
    }

    private boolean isJobsOwn(String path, String live, Owner owner) {
        for (String at = path; !at.equals(live); at = Places.parent(at)) {
            boolean isUsers = Names.isHidden(Places.name(at))
                    && !base.containsKey(at)
                    && Files.exists(RawPaths.of(at), LinkOption.NOFOLLOW_LINKS);
            if (isUsers || owner.job().reach().permissions().contains(new Permission(Permission.Kind.DENIED, at)))
                return false;
        }
        return true;
    }

    /** A job may have made a link on the way. */
    private static boolean hasPlainWay(Path place) {
        Path there = Objects.requireNonNull(place.getParent());
        while (!Files.exists(there, LinkOption.NOFOLLOW_LINKS)) there = Objects.requireNonNull(there.getParent());
        return Files.isDirectory(there) && RawPaths.real(there).equals(there);
    }

    private void delete(String path) throws IOException {
        TreeEntry before = base.remove(path);
        Path place = RawPaths.of(path);
        TreeEntry mine = hasPlainWay(place) ? TreeScan.look(path) : null;
        Verdict verdict = verdictOn(path, Access.WRITE, mine);
        if (mine == null || !TreeEntry.same(mine, before) || !verdict.permits()) return;
        if (mine.isDirectory()) {
            Disk.removeIfEmpty(place);
            return;
        }
        if (verdict == Verdict.KEEP_FIRST) keep(path);
        Files.deleteIfExists(place);
        changed++;
    }

    private void keep(String path) throws IOException {
        Path record = records.apply(ownerOf(path).job().id());
        Path original = RawPaths.resolve(record.resolve(JobDirectories.REPLACED), path.substring(1));
        if (Files.exists(original, LinkOption.NOFOLLOW_LINKS)) return;
        Home.makePrivate(Objects.requireNonNull(original.getParent()));
        Files.copy(RawPaths.of(path), original, LinkOption.NOFOLLOW_LINKS, StandardCopyOption.COPY_ATTRIBUTES);
        JobDirectories.markOnlyCopy(record);
        if (Files.isRegularFile(original, LinkOption.NOFOLLOW_LINKS)) DiskSync.force(original);
    }

    private void take(TreeEntry entry, InputStream bytes) throws IOException {
        String path = entry.path();
        Path place = RawPaths.of(path);
        boolean isReached = hasPlainWay(place);
        Verdict verdict =
                isReached ? verdictOn(path, entry.isLink() ? Access.LINK : Access.WRITE, null) : Verdict.REFUSE;
        if (entry.isDirectory()) {
            if (verdict.permits() && Files.notExists(place, LinkOption.NOFOLLOW_LINKS)) Files.createDirectories(place);
            else if (!Files.isDirectory(place, LinkOption.NOFOLLOW_LINKS) || Names.isHidden(Places.name(path))) return;
            base.put(path, entry);
            return;
        }
        Path draft =
                TreeWriter.draftBeside(verdict.permits() ? place : asideOf(path).resolve("any"));
        Files.createDirectories(Objects.requireNonNull(draft.getParent()));
        try {
            Files.deleteIfExists(draft);
            if (entry.isLink()) Files.createSymbolicLink(draft, RawPaths.of(entry.target()));
            TreeEntry arrived = entry.isLink() ? entry : entry.holding(TreeWriter.write(draft, entry, bytes));
            settle(arrived, draft, verdict.permits());
            base.put(path, arrived);
        } finally {
            Files.deleteIfExists(draft);
        }
    }

    private void settle(TreeEntry arrived, Path draft, boolean mayHavePlace) throws IOException {
        String path = arrived.path();
        TreeEntry mine = mayHavePlace ? TreeScan.look(path) : null;
        if (TreeEntry.same(mine, arrived)) return;
        Verdict verdict =
                mayHavePlace ? verdictOn(path, arrived.isLink() ? Access.LINK : Access.WRITE, mine) : Verdict.REFUSE;
        boolean isUntouched = TreeEntry.same(mine, base.get(path)) && (mine == null || !mine.isDirectory());
        boolean hasPlace = verdict.permits() && isUntouched;
        if (arrived.isFile() && (verdict != Verdict.ALLOW || !hasPlace))
            Disk.chmod(draft, arrived.mode() & (hasPlace && mine != null ? mine.mode() | 0666 : 0666) & 0777);
        Path place =
                hasPlace ? RawPaths.of(path) : Disk.vacancy(Files.createDirectories(asideOf(path)), nameAside(path));
        if (hasPlace && mine != null && verdict == Verdict.KEEP_FIRST) keep(path);
        if (hasPlace) Files.move(draft, place, StandardCopyOption.ATOMIC_MOVE);
        else Files.move(draft, place);
        unsynced.addAllOn(Objects.requireNonNull(place.getParent()));
        changed++;
        if (!hasPlace)
            setAside.computeIfAbsent(ownerOf(path).job().id(), any -> new ArrayList<>())
                    .add(path + (verdict.permits() ? " has changed here meanwhile" : " is not the job's to write")
                            + ", so the job's is " + RawPaths.text(place));
    }

    private Path asideOf(String path) {
        HandedJob job = ownerOf(path).job();
        Path aside = RawPaths.of(job.reach().directory()).resolve("potluck-" + job.id());
        // The job may have put a link there.
        return Files.isSymbolicLink(aside) || !hasPlainWay(aside)
                ? records.apply(job.id()).resolve(JobDirectories.UNDELIVERED)
                : aside;
    }

    private String nameAside(String path) {
        String directory = ownerOf(path).job().reach().directory();
        return Places.isBeneath(path, directory) ? path.substring(directory.length() + 1) : path.substring(1);
    }
}
