package potluck.mesh.membership;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import potluck.core.NodeId;
import potluck.platform.time.Uptime;

/**
 * The pool as this node sees it. A node is present while JGroups' view has it, or while it keeps answering
 * greetings. So a newcomer counts at once, even if the view's coordinator has just vanished.
 */
public final class Roster {
    private static final long UNCONFIRMED_STAY_MILLIS = 8000;

    /** Called under the roster's lock, in the order of events, so it must only hand the news on. */
    public interface Watcher {
        /** {@code node} is new or changed, and may be this one. {@code counter} is its logical clock. */
        void present(NodeInfo node, long counter);

        void absent(NodeId node);
    }

    private final Map<NodeId, NodeInfo> others = new LinkedHashMap<>();
    private final Map<NodeId, Long> heardAt = new HashMap<>();
    private final List<Watcher> watchers = new CopyOnWriteArrayList<>();
    private Set<Incarnation> view = Set.of();
    private long highestCounter;
    private volatile NodeInfo self;

    public Roster(NodeInfo self) {
        this.self = self;
    }

    public NodeInfo self() {
        return self;
    }

    /** {@code watcher} first hears of the nodes that are here already. */
    public synchronized void watch(Watcher watcher) {
        watchers.add(watcher);
        others.values().forEach(node -> watcher.present(node, highestCounter));
    }

    /** As {@link #watch}, for a listener to whom it is all the same whether a node came, changed or went. */
    public void onChange(Consumer<NodeId> listener) {
        watch(new Watcher() {
            @Override
            public void present(NodeInfo node, long counter) {
                listener.accept(node.id());
            }

            @Override
            public void absent(NodeId node) {
                listener.accept(node);
            }
        });
    }

    /** This node first. */
    public synchronized List<NodeInfo> all() {
        return Stream.concat(Stream.of(self), others.values().stream()).toList();
    }

    public synchronized List<NodeInfo> others() {
        return List.copyOf(others.values());
    }

    public synchronized Optional<NodeInfo> find(NodeId node) {
        return node.equals(self.id()) ? Optional.of(self) : Optional.ofNullable(others.get(node));
    }

    public boolean isOther(NodeId node) {
        return !node.equals(self.id());
    }

    /** Its id, if it is not here. */
    public String nameOf(NodeId node) {
        return find(node).map(NodeInfo::name).orElse(node.value());
    }

    public synchronized void changeSelf(UnaryOperator<NodeInfo> change) {
        NodeInfo changed = change.apply(self);
        if (changed.equals(self)) return;
        self = changed;
        watchers.forEach(watcher -> watcher.present(changed, 0));
    }

    /** {@code node} has itself said this. */
    synchronized void heard(NodeInfo node, long counter) {
        heardAt.put(node.id(), Uptime.millis());
        highestCounter = Math.max(highestCounter, counter);
        NodeInfo known = others.get(node.id());
        if (known != null && known.incarnation() == node.incarnation() && known.serial() >= node.serial()) return;
        others.put(node.id(), node);
        watchers.forEach(watcher -> watcher.present(node, counter));
    }

    synchronized void viewChanged(Set<Incarnation> members) {
        List<NodeInfo> dropped = others().stream()
                .filter(node -> isInView(node) && !members.contains(Incarnation.of(node)))
                .toList();
        view = members;
        dropped.forEach(node -> remove(node.id()));
    }

    synchronized void dropSilent() {
        for (NodeInfo node : outsideView()) {
            if (Uptime.millis() - heardAt.getOrDefault(node.id(), 0L) > UNCONFIRMED_STAY_MILLIS) remove(node.id());
        }
    }

    synchronized void remove(NodeId node) {
        heardAt.remove(node);
        if (others.remove(node) != null) watchers.forEach(watcher -> watcher.absent(node));
    }

    private boolean isInView(NodeInfo node) {
        return view.contains(Incarnation.of(node));
    }

    synchronized List<NodeInfo> outsideView() {
        return others.values().stream().filter(node -> !isInView(node)).toList();
    }

    /** Members of the view that have not introduced themselves. */
    synchronized List<NodeId> strangers() {
        return view.stream()
                .filter(member -> !find(member.node())
                        .map(known -> known.id().equals(self.id()) || isInView(known))
                        .orElse(false))
                .map(Incarnation::node)
                .toList();
    }
}
