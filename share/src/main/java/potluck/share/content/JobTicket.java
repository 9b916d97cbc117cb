package potluck.share.content;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * All that a worker needs to find and verify a job's files. The constructors refuse, with an
 * {@link IllegalArgumentException}, any name that could lead outside a job's directory.
 *
 * @param id names this attempt of this job, and no other ever
 * @param locations the mounts that the job was published on, in the order to try them
 */
@JsonIgnoreProperties(ignoreUnknown = true)
public record JobTicket(
        int version, String id, Map<String, BundleId> bundles, List<Location> locations, boolean sharedDir) {
    public static final int VERSION = 1;
    private static final int MAX_LOCATIONS = 4;

    public JobTicket {
        SafeNames.requireWord("ticket id", id);
        if (bundles == null || bundles.size() > SizeLimits.MAX_BUNDLES) {
            throw new IllegalArgumentException(
                    "a ticket needs a list of at most " + SizeLimits.MAX_BUNDLES + " bundles");
        }
        if (locations == null || locations.size() > MAX_LOCATIONS) {
            throw new IllegalArgumentException("a ticket needs a list of at most " + MAX_LOCATIONS + " locations");
        }
        bundles.keySet().forEach(name -> SafeNames.requireWord("bundle name", name));
        // Sorted, so that all workers fetch in one order and each can pass on what it has just received.
        bundles = Collections.unmodifiableMap(new TreeMap<>(Map.copyOf(bundles)));
        locations = List.copyOf(locations);
    }

    /** The size and piece hashes of a bundle's manifest. */
    @JsonIgnoreProperties(ignoreUnknown = true)
    public record BundleId(int size, String hashes) {
        public BundleId {
            if (size < 1 || size > SizeLimits.MAX_MANIFEST_BYTES || hashes == null) {
                throw new IllegalArgumentException("not a manifest's size and hashes");
            }
            var unused = Content.parse(size, hashes);
        }

        public static BundleId of(Content manifest) {
            return new BundleId((int) manifest.size(), manifest.hashesInHex());
        }

        public Content manifest() {
            return Content.parse(size, hashes);
        }
    }

    /**
     * A job's directory on one mount.
     *
     * @param sharePath the submitter's {@code --share}, or null for its NFS export
     * @param area the directory there that only the submitter's agent writes
     * @param proof the hash of the job directory's manifest
     */
    @JsonIgnoreProperties(ignoreUnknown = true)
    public record Location(@Nullable String sharePath, String area, String directory, String proof) {
        public Location {
            if (sharePath != null && !(sharePath.startsWith("/") && SafeNames.isInside(sharePath.substring(1)))) {
                throw new IllegalArgumentException("the share's path is not absolute and plain");
            }
            SafeNames.requireWord("share area", area);
            SafeNames.requireWord("job directory", directory);
            SafeNames.requireWord("hash", proof);
        }
    }
}
