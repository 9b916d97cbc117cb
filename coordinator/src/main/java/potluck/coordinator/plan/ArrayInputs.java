package potluck.coordinator.plan;

import java.io.Closeable;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import potluck.platform.Resources;
import potluck.share.content.Bundle;

/**
 * The snapshot of an array's inputs. Every task starts on it, whatever earlier ones have sent back. It holds the job's
 * code too, so it is taken anew when that has changed.
 */
public final class ArrayInputs implements Closeable {
    private final Resources kept = new Resources();
    private @Nullable Bundle bundle;
    private @Nullable CodeVersion packed;

    synchronized Bundle get(CodeVersion code, Supplier<Bundle> pack) {
        if (bundle == null || !code.equals(packed)) bundle = kept.add(pack.get());
        packed = code;
        return bundle;
    }

    @Override
    public void close() {
        kept.close();
    }
}
