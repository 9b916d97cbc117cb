package potluck.core.reservation;

import java.util.List;
import java.util.Set;
import potluck.core.JobId;
import potluck.core.NodeId;

/** What a node's reservations are told. An event about a job or attempt that is not known is ignored. */
public sealed interface Event {
    record Received(NodeId from, Message message) implements Event {}

    /** Reports that have queued up. All count before anything is asked again, so a slow submitter does not fall further behind. */
    record ReceivedTogether(List<Received> all) implements Event {}

    /** The time given by {@link Reservations#nextDeadlineMillis} has come. An early or extra tick is harmless. */
    record Tick() implements Event {}

    /** A node has appeared, changed or restarted. */
    record PeerUp(Peer peer) implements Event {}

    /** A hint that stops new jobs from counting on the node. For running jobs, leases decide. */
    record PeerDown(NodeId node) implements Event {}

    record Submit(JobId job, Demand demand) implements Event {}

    /**
     * In place of {@link Submit}, for a job of this node's agent before it restarted. The attempt counts as started, so
     * its leases are renewed until {@link Retry} or {@link Finish}. With no allotments, the job waits for its next attempt.
     */
    record TakeUp(Attempt attempt, List<Allotment> allotments, Demand demand) implements Event {}

    /** A lease that this node's agent gave before it restarted. It must come before any message. */
    record Restore(GrantedLease lease) implements Event {}

    /** When this node is next taken back, or {@link Long#MAX_VALUE}. It turns away jobs whose time limits end later. */
    record LentUntil(long clockMillis) implements Event {}

    /** The GPUs with these numbers are only for this node's own jobs. */
    record KeepGpus(Set<Integer> indexes) implements Event {}

    /** Changes what a job needs. It keeps its stamp, and its wait goes on. */
    record Reconsider(JobId job, Demand demand) implements Event {}

    /** The job has ended or was cancelled, in any state: release everything and forget it. */
    record Finish(JobId job) implements Event {}

    /**
     * Gives up a started attempt and waits again with the same stamp.
     *
     * @param clean no process was started, so the next attempt need not wait for this one to be gone
     */
    record Retry(JobId job, Demand demand, boolean clean) implements Event {}

    /** The answer to {@link Effect.Kill}. */
    record ProcessesEnded(Attempt attempt) implements Event {}

    /** A node that is not accepting holds nothing for anyone, and keeps its commits. */
    record Configure(ResourceVector lent, boolean accepting, Limits limits) implements Event {
        public Configure {
            lent.requireWithinOneNode();
        }
    }

    /** So many slots are committed to jobs that other agents coordinate for the same submitter. */
    record KinUses(int slots) implements Event {}

    /** This worker ends a committed attempt. Its submitter gets {@link Effect.Lost} with the reason. */
    record Revoke(Attempt attempt, String reason) implements Event {}
}
