package potluck.handover.link;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.JobsElsewhere;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.core.workspace.Permission;
import potluck.core.workspace.Places;
import potluck.mesh.identity.Identity;
import potluck.protocol.job.OwnPaths;
import potluck.protocol.spec.JobSpec;

/**
 * What a conversation begins with. The submitter always talks to the taker, which answers {@link Prepare} itself, and passes all else on to
 * the deputy, after starting that if it must.
 *
 * <pre>
 * Prepare  --&gt;  &lt;-- true
 * SystemNow --&gt; &lt;-- whether its list is wanted; if so: the list --&gt;  &lt;-- Wanted, a list; the bodies --&gt;
 *               &lt;-- true, when the deputy runs
 * Push     --&gt;  &lt;-- the deputy's list
 * a list of what goes, a list of what comes --&gt;  &lt;-- Wanted, a list; the bodies --&gt;  &lt;-- true
 * Pull     --&gt;  &lt;-- the deputy's list
 * a list   --&gt;  &lt;-- for each file, whether it is still there, and its body
 * </pre>
 */
public sealed interface HandOverCall {
    /** The taker is to have the submitter's system, and a deputy in it. */
    record Prepare(Sandboxed deputy) implements HandOverCall {}

    /**
     * How a deputy is started.
     *
     * @param tops the submitter's top directories that are not of its system
     * @param links those among them that are links, with where they lead
     */
    record Sandboxed(
            Identity identity,
            String name,
            String user,
            int uid,
            String home,
            List<String> tops,
            Map<String, String> links,
            String installation,
            String javaHome) {
        public Sandboxed {
            if (uid < 0
                    || !Stream.concat(tops.stream(), links.keySet().stream())
                            .allMatch(top ->
                                    top.lastIndexOf('/') == 0 && (OwnPaths.canShow(top) || top.equals(Places.TEMP))))
                throw new IllegalArgumentException("not a deputy's sandbox");
        }
    }

    /** {@code otherBytes} is what the snapshot has besides the system. */
    record SystemNow(String digest, long otherBytes) {}

    /** So many bytes are missing. */
    record Wanted(long bytes) {}

    record Push() implements HandOverCall {}

    record Pull() implements HandOverCall {}

    /** Answered by {@link Answer}. {@code answers} are what the user has allowed and denied. */
    record Offer(JobId job, JobSpec spec, List<Permission> answers) implements HandOverCall {}

    /** Null if the job is taken. Any other failure leaves that open. */
    record Answer(@Nullable Failure refusal) {}

    /** Answered by an array of summaries. */
    record ListJobs(List<JobId> jobs) implements HandOverCall {}

    /** Answered by an array of names, and then the body of each of those files. */
    record GetRecord(JobId job) implements HandOverCall {}

    record Steer(JobId job, JobsElsewhere.Steering order) implements HandOverCall {}

    /** Answered by true. What follows is for the deputy's local socket. */
    record Command() implements HandOverCall {}

    /** From the taker. Answered by whether any job is unfinished. */
    record IsBusy() implements HandOverCall {}

    /** From the taker. */
    record FailAll(Failure why) implements HandOverCall {}

    /** From the taker. */
    record Stop() implements HandOverCall {}
}
