package potluck.coordinator;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import potluck.core.JobId;
import potluck.core.NodeId;
import potluck.mesh.identity.Policy;
import potluck.platform.state.StateFile;

/** Who may look into which of this node's jobs. It keeps the latest {@value #MOST}. */
public final class Showings {
    private static final int MOST = 50;

    /** With a null {@code to}, the job is shown to the staff. */
    public record Showing(JobId job, @Nullable NodeId to) {
        boolean isFor(NodeId node, Policy policy) {
            return to == null ? policy.isStaff(node) : to.equals(node);
        }
    }

    private record Saved(List<Showing> showings) {}

    private final Path file;
    private volatile List<Showing> showings;

    public Showings(Path file) {
        this.file = file;
        showings = StateFile.readIfSound(file, Saved.class).map(Saved::showings).orElse(List.of());
    }

    List<Showing> all() {
        return showings;
    }

    public boolean allow(JobId job, NodeId node, Policy policy) {
        return showings.stream().anyMatch(showing -> showing.job().equals(job) && showing.isFor(node, policy));
    }

    public synchronized void add(Showing showing) throws IOException {
        List<Showing> changed = new ArrayList<>(showings);
        changed.remove(showing);
        changed.add(showing);
        save(changed.subList(Math.max(0, changed.size() - MOST), changed.size()));
    }

    public synchronized void remove(JobId job) throws IOException {
        save(showings.stream().filter(showing -> !showing.job().equals(job)).toList());
    }

    private void save(List<Showing> changed) throws IOException {
        StateFile.write(file, new Saved(changed));
        showings = List.copyOf(changed);
    }
}
