package potluck.share.serving;

import java.util.Collections;
import java.util.Map;
import org.apache.commons.collections4.map.LRUMap;
import potluck.protocol.files.FileStatus;
import potluck.share.content.Stamp;

/** The hashes of pieces of software that this node has sent lately, so that later jobs need not read them again. */
public final class PieceHashes {
    private static final int MAX_ENTRIES = 16_384;

    private record Key(long id, long size, long changed, long piece) {}

    private final Map<Key, String> known = Collections.synchronizedMap(new LRUMap<>(MAX_ENTRIES, 1));

    /** Empty if it is not known. */
    String get(FileStatus file, long piece) {
        return known.getOrDefault(new Key(file.id(), file.size(), file.changed(), piece), "");
    }

    void put(FileStatus file, long piece, String hash) {
        // Two changes within one tick of the file system's clock leave the same time.
        if (ShownFiles.stampOf(file).settledBefore(Stamp.nowNanos()))
            known.put(new Key(file.id(), file.size(), file.changed(), piece), hash);
    }
}
