package potluck.share.store;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import potluck.share.content.Bundle;
import potluck.share.content.Content;
import potluck.share.content.Manifest;
import potluck.share.content.Stamp;

/**
 * A bundle in the submitter's store.
 *
 * @param id the content of the encoded manifest, which is in the store too
 * @param originals the user's files as they were, by their path in the bundle
 */
public record Snapshot(
        Content id, Manifest manifest, Map<String, Original> originals, List<String> withheld, Store.Pins pins)
        implements Bundle {
    public record Original(Path source, Stamp stamp, Content content) {}

    @Override
    public long bytes() {
        return manifest.bytes();
    }

    @Override
    public int fileCount() {
        return manifest.files().size();
    }

    @Override
    public List<String> paths() {
        return manifest.files().stream().map(Manifest.Entry::path).toList();
    }

    @Override
    public void close() {
        pins.close();
    }
}
