package potluck.agent.job.plan;

import java.io.Closeable;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import potluck.platform.Resources;
import potluck.share.content.Bundle;

/** The one snapshot of an array's inputs. Every task starts on it, whatever earlier ones have sent back. */
public final class ArrayInputs implements Closeable {
    private final Resources kept = new Resources();
    private @Nullable Bundle bundle;

    synchronized Bundle get(Supplier<Bundle> pack) {
        if (bundle == null) bundle = kept.add(pack.get());
        return bundle;
    }

    @Override
    public void close() {
        kept.close();
    }
}
