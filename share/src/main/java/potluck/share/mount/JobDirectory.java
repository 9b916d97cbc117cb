package potluck.share.mount;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Map;
import potluck.share.content.Content;
import potluck.share.content.Disk;
import potluck.share.content.Failures;
import potluck.share.content.Pulse;

/**
 * The layout of one agent's area on a share.
 *
 * <pre>
 * potluck-AGENT/jobs/JOB/manifest.json    names the job's bundles
 *                        hostfile
 *                        shared/          with --shared-dir
 *               bundles/BUNDLE/manifest
 *                              files/
 * </pre>
 */
public final class JobDirectory {
    public static final String HOSTFILE = "hostfile";
    static final String JOBS = "jobs";
    static final String MANIFEST = "manifest.json";
    static final String SHARED = "shared";
    static final String BUNDLES = "bundles";
    static final String BUNDLE_MANIFEST = "manifest";
    static final String BUNDLE_FILES = "files";

    /** Marks a directory that no job's record will name, and that the next start therefore removes. */
    static final String DISPOSABLE = "tmp_";

    private static final int VERSION = 1;
    private static final int MAX_MANIFEST_BYTES = 64 << 10;
    private static final ObjectMapper JSON = new ObjectMapper();

    /** The job's manifest, which gives the directory of each bundle by its name. */
    @JsonIgnoreProperties(ignoreUnknown = true)
    record Index(int version, String ticket, Map<String, String> bundles) {}

    interface Extra {
        void addTo(Path directory) throws IOException;
    }

    private JobDirectory() {}

    /** A directory that holds only what the submitter itself needs, for a job that is on no share. */
    public static Path writeLocal(Path jobs, String ticket, String hostfile) throws IOException {
        write(jobs.resolve(ticket), ticket, Map.of(), hostfile, directory -> {});
        return jobs.resolve(ticket);
    }

    /** Removes what a crash left among job directories. */
    public static void sweep(Path jobs, Pulse pulse) throws IOException {
        Disk.forEachChild(jobs, job -> {
            pulse.beat();
            if (job.getFileName().toString().startsWith(DISPOSABLE)) Disk.delete(job, pulse);
            return true;
        });
    }

    /** The directory appears whole or not at all. Returns the hash of its manifest. */
    static String write(Path target, String ticket, Map<String, String> bundles, String hostfile, Extra extra)
            throws IOException {
        byte[] manifest = JSON.writeValueAsBytes(new Index(VERSION, ticket, bundles));
        build(target, draft -> {
            Disk.chmod(Files.write(draft.resolve(MANIFEST), manifest), 0444);
            Disk.chmod(Files.writeString(draft.resolve(HOSTFILE), hostfile, StandardCharsets.UTF_8), 0444);
            extra.addTo(draft);
        });
        return Content.of(manifest).id();
    }

    /** Fills a directory under another name, and then renames it to {@code target}. */
    static void build(Path target, Extra contents) throws IOException {
        Path draft = target.resolveSibling(DISPOSABLE + target.getFileName());
        try {
            contents.addTo(Disk.createDirectory(draft, 0755));
            Files.move(draft, target, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException | RuntimeException e) {
            Disk.deleteQuietly(draft);
            throw e;
        }
    }

    static Index read(Path directory, String proof) throws IOException {
        byte[] manifest = Disk.readAtMost(directory.resolve(MANIFEST), MAX_MANIFEST_BYTES);
        if (!Content.of(manifest).id().equals(proof)) throw new IOException(directory + " holds another manifest");
        Index index = JSON.readValue(manifest, Index.class);
        if (index == null || index.bundles() == null) throw new IOException(directory + " has an empty manifest");
        if (index.version() != VERSION) throw Failures.otherVersion("the job's manifest", index.version(), VERSION);
        return index;
    }
}
