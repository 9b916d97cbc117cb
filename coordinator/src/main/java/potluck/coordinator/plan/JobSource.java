package potluck.coordinator.plan;

import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.software.SoftwareFinder;
import potluck.coordinator.workspace.Workspaces;
import potluck.core.FailureException;
import potluck.platform.lasting.LastingMap;
import potluck.share.serving.JobRights;

/** A job's request, and what was learned by reading its program. For a job that was taken up under way, that is read only when it is needed. */
public final class JobSource {
    private final JobRequest request;
    private @Nullable Submission submission;
    private @Nullable JobRights rights;

    public JobSource(JobRequest request) {
        this.request = request;
    }

    public JobSource(Submission submission) {
        this(submission.request());
        this.submission = submission;
    }

    public JobRequest request() {
        return request;
    }

    /** It may block, and fails if the program has gone. */
    public synchronized Submission submission() {
        if (submission == null) submission = Submission.of(request);
        return submission;
    }

    /** The same for all the job's attempts. Only the first call asks for {@code notes}. */
    public synchronized JobRights rights(Workspaces workspaces, Supplier<LastingMap> notes) {
        if (rights == null)
            rights = workspaces.newRights(
                    request.id(),
                    SoftwareFinder.homeOf(request.origin().environment()),
                    request.spec().files().sealed(),
                    notes.get());
        return rights;
    }

    /** Empty if nothing has needed it yet. */
    public synchronized Optional<Submission> ifRead() {
        return Optional.ofNullable(submission);
    }

    /** For hints, which can do without it. */
    public Optional<Submission> ifReadable() {
        try {
            return Optional.of(submission());
        } catch (FailureException e) {
            return Optional.empty();
        }
    }
}
