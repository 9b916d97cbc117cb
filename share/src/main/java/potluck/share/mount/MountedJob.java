package potluck.share.mount;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import potluck.platform.RawPaths;
import potluck.share.content.Content;
import potluck.share.content.Disk;
import potluck.share.content.JobTicket;
import potluck.share.content.Manifest;
import potluck.share.content.Pulse;
import potluck.share.content.SafeNames;

/** A job's bundles on a mount, after this node has tried them as a job would use them. */
public record MountedJob(Path mount, Map<String, Path> roots, Map<String, Manifest> manifests) {
    static MountedJob open(Path mount, JobTicket ticket, JobTicket.Location location, Pulse pulse) throws IOException {
        JobDirectory.Index index = JobDirectory.read(jobDirectory(mount, location), location.proof());
        Map<String, Path> roots = new HashMap<>();
        Map<String, Manifest> manifests = new HashMap<>();
        for (Map.Entry<String, JobTicket.BundleId> bundle : ticket.bundles().entrySet()) {
            String name = index.bundles().get(bundle.getKey());
            if (name == null || !SafeNames.isWord(name)) throw new IOException("the manifest lacks " + bundle.getKey());
            Path directory =
                    mount.resolve(location.area()).resolve(JobDirectory.BUNDLES).resolve(name);
            Manifest manifest = readManifest(directory, bundle.getValue(), pulse);
            Path root = requireBeneath(mount, directory.resolve(JobDirectory.BUNDLE_FILES));
            requireUsable(root, manifest, pulse);
            roots.put(bundle.getKey(), root);
            manifests.put(bundle.getKey(), manifest);
        }
        return new MountedJob(mount, roots, manifests);
    }

    /** The job's shared directory, which this node has just written to. */
    static Path openShared(Path mount, JobTicket.Location location) throws IOException {
        Path job = jobDirectory(mount, location);
        var unused = JobDirectory.read(job, location.proof());
        Path shared = requireBeneath(mount, job.resolve(JobDirectory.SHARED));
        Files.delete(Files.createFile(shared.resolve(".potluck-" + SafeNames.unique())));
        return shared;
    }

    private static Path jobDirectory(Path mount, JobTicket.Location location) {
        return mount.resolve(location.area()).resolve(JobDirectory.JOBS).resolve(location.directory());
    }

    private static Manifest readManifest(Path bundle, JobTicket.BundleId id, Pulse pulse) throws IOException {
        if (id.size() > Content.PIECE_BYTES) pulse.beatBeforeBulk();
        else pulse.beat();
        byte[] bytes = Disk.readAtMost(bundle.resolve(JobDirectory.BUNDLE_MANIFEST), id.size());
        if (!Content.of(bytes).equals(id.manifest())) throw new IOException(bundle + " holds another manifest");
        return Manifest.decode(bytes);
    }

    /** A link that a peer put on the share would otherwise show the job a directory of this machine. */
    private static Path requireBeneath(Path mount, Path path) throws IOException {
        if (!path.toRealPath().equals(mount.toRealPath().resolve(mount.relativize(path)))) {
            throw new IOException(path + " leads through a link");
        }
        return path;
    }

    private static void requireUsable(Path root, Manifest manifest, Pulse pulse) throws IOException {
        requireListable(root);
        for (String directory : manifest.directories()) {
            pulse.beat();
            requireListable(RawPaths.resolve(root, directory));
        }
        for (String link : manifest.links().keySet()) {
            pulse.beat();
            Path found = RawPaths.resolve(root, link);
            if (!RawPaths.text(Files.readSymbolicLink(found)).equals(manifest.linkText(link)))
                throw new IOException(found + " is not what the manifest says");
        }
        for (Manifest.Entry file : manifest.files()) {
            if (!file.executable()) continue;
            // The kernel answers no for every file on a noexec mount, so one file tells.
            Path program = RawPaths.resolve(root, file.path());
            if (Files.isReadable(program) && Files.isExecutable(program)) return;
            throw new IOException(program + " cannot be run: is the share mounted noexec?");
        }
    }

    private static void requireListable(Path directory) throws IOException {
        if (!Files.isDirectory(directory, LinkOption.NOFOLLOW_LINKS)
                || !Files.isReadable(directory)
                || !Files.isExecutable(directory)) {
            throw new IOException("the directory " + directory + " cannot be read");
        }
    }
}
