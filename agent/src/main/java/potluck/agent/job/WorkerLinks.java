package potluck.agent.job;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.Predicate;
import potluck.agent.host.Background;
import potluck.agent.host.Uptime;
import potluck.agent.membership.NodeInfo;
import potluck.agent.membership.Roster;
import potluck.agent.network.Dialer;
import potluck.agent.network.Link;
import potluck.agent.network.Purpose;
import potluck.core.NodeId;

/** Keeps links to workers open for a minute after a job, since a student's next job follows soon. */
public final class WorkerLinks {
    private static final Duration KEPT_FOR = Duration.ofSeconds(60);
    private static final int MAX_KEPT_FOR_A_NODE = 4;

    private record Idle(NodeId node, int incarnation, Link link, long since) {}

    private final Dialer dialer;
    private final Deque<Idle> idle = new ArrayDeque<>();

    public WorkerLinks(Dialer dialer, Roster roster) {
        this.dialer = dialer;
        // A node that has changed may have other addresses.
        roster.onChange(node -> closeIf(kept -> kept.node().equals(node)));
    }

    Link take(NodeInfo node) throws IOException {
        synchronized (this) {
            for (Idle kept : idle) {
                if (kept.node().equals(node.id())
                        && kept.incarnation() == node.incarnation()
                        && !kept.link().isClosed()
                        && !isOld(kept)) {
                    idle.remove(kept);
                    return kept.link();
                }
            }
        }
        Link link = dialer.dial(node.id(), Purpose.JOB);
        // Leases tell when a worker is lost.
        link.readTimeout(Duration.ZERO);
        return link;
    }

    synchronized void giveBack(NodeInfo node, Link link) {
        if (idle.stream().filter(kept -> kept.node().equals(node.id())).count() >= MAX_KEPT_FOR_A_NODE) {
            link.close();
            return;
        }
        idle.addFirst(new Idle(node.id(), node.incarnation(), link, Uptime.millis()));
        Background.after(KEPT_FOR.plusSeconds(1), () -> closeIf(WorkerLinks::isOld));
    }

    private static boolean isOld(Idle kept) {
        return Uptime.millis() - kept.since() > KEPT_FOR.toMillis();
    }

    private synchronized void closeIf(Predicate<Idle> stale) {
        List<Idle> closing = idle.stream().filter(stale).toList();
        idle.removeAll(closing);
        closing.forEach(kept -> kept.link().close());
    }
}
