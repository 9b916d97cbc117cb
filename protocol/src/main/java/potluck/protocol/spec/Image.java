package potluck.protocol.spec;

import java.util.Map;
import org.jspecify.annotations.Nullable;
import potluck.core.NodeId;

/**
 * A root of software that never changes. Every byte of it can be checked from {@code listing}.
 *
 * @param id a hash of that
 * @param name what the user calls it
 * @param listing the size and hashes of its top directory's listing
 * @param environment the variables that its makers have set
 * @param offeredBy null if it is this node's alone
 */
public record Image(
        String id,
        String name,
        String arch,
        String listing,
        Map<String, String> environment,
        @Nullable NodeId offeredBy) {
    public Image {
        if (!id.matches("[0-9a-f]{24}")) throw new IllegalArgumentException("not an image");
    }

    public Image named(String other, @Nullable NodeId node) {
        return new Image(id, other, arch, listing, environment, node);
    }

    public Image with(Map<String, String> variables) {
        return new Image(id, name, arch, listing, variables, offeredBy);
    }
}
