package potluck.protocol.spec;

import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A job's software once more, for nodes with another kind of processor than the submitter's.
 *
 * @param tops what {@code image} puts in the top directory, by path. The value is where a link leads, and otherwise empty.
 * @param programs those that were built for it, by the words for the submitter's own builds
 * @param observer with {@code guard}, the libraries that its ranks preload
 * @param isAlone whether the job runs on no other nodes, as a compiler for that kind must
 */
public record OtherKind(
        Image image,
        Map<String, String> tops,
        Map<String, String> programs,
        @Nullable Path observer,
        @Nullable Path guard,
        boolean isAlone) {
    /** With nothing built yet. */
    public static OtherKind of(Image image, Map<String, String> tops, boolean isAlone) {
        return new OtherKind(image, tops, Map.of(), null, null, isAlone);
    }

    public boolean isFor(String arch) {
        return image.arch().equals(arch);
    }
}
