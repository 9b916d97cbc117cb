package potluck.mesh.membership;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.core.NodeId;
import potluck.core.reservation.Timing;
import potluck.mesh.network.OtherVersion;

/**
 * The pool as this node sees it. A node is present while JGroups' view has it. Until the view takes it in, it
 * counts as long as it answers greetings, so a newcomer is of use even if the view's coordinator has just vanished.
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
    // A goodbye names no incarnation, and may come after the view has dropped its node.
    private final Map<NodeId, Incarnation> lastHeard = new HashMap<>();
    private final Map<NodeId, Incarnation> saidGoodbye = new HashMap<>();
    private final List<Watcher> watchers = new CopyOnWriteArrayList<>();
    // What others have said of nodes that do not count yet.
    private final Map<NodeId, NodeInfo> hearsay = new HashMap<>();
    // Each with its place. The coordinator's is 0, and one that joined later has a higher.
    private Map<Incarnation, Integer> view = Map.of();
    private volatile @Nullable NodeId coordinator;
    private long highestCounter;
    private volatile NodeInfo self;
    private volatile Supplier<List<OtherVersion>> otherVersions = List::of;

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

    /** The nodes that people have joined, which leaves out deputies. */
    public List<NodeInfo> members() {
        return all().stream().filter(node -> !node.isDeputy()).toList();
    }

    public List<NodeInfo> otherMembers() {
        return others().stream().filter(node -> !node.isDeputy()).toList();
    }

    public synchronized Optional<NodeInfo> find(NodeId node) {
        return node.equals(self.id()) ? Optional.of(self) : Optional.ofNullable(others.get(node));
    }

    /** The members that cannot be here, since they or this node must be upgraded first. */
    public List<OtherVersion> otherVersions() {
        return otherVersions.get();
    }

    void takeOtherVersionsFrom(Supplier<List<OtherVersion>> source) {
        otherVersions = source;
    }

    /** A node of another machine that has this one's hostname, as clones of one disk do. */
    public Optional<NodeInfo> namesake() {
        return others().stream()
                .filter(node -> !node.sharesMachineWith(self)
                        && node.machine().hostname().equals(self.machine().hostname()))
                .findFirst();
    }

    /** Whether it is the deputy of another node, and runs on this machine. */
    public boolean isDeputyHere(NodeId id) {
        return find(id).filter(node -> node.isDeputy() && node.sharesMachineWith(self()))
                .isPresent();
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
    synchronized void heard(NodeInfo node, long counter, long nowMillis) {
        // Its last news may be handled after its goodbye.
        if (Incarnation.of(node).equals(saidGoodbye.get(node.id()))) return;
        lastHeard.put(node.id(), Incarnation.of(node));
        heardAt.put(node.id(), nowMillis);
        highestCounter = Math.max(highestCounter, counter);
        NodeInfo known = others.get(node.id());
        if (known != null && known.incarnation() == node.incarnation() && known.serial() >= node.serial()) return;
        others.put(node.id(), node);
        watchers.forEach(watcher -> watcher.present(node, counter));
    }

    /** Another has said this of {@code node}. It counts once the view has that node, or at once if there is no view yet. */
    synchronized void heardOf(NodeInfo node, long counter, long nowMillis) {
        highestCounter = Math.max(highestCounter, counter);
        hearsay.merge(
                node.id(),
                node,
                (old, next) -> old.incarnation() == next.incarnation() && old.serial() > next.serial() ? old : next);
        believeIfDue(node.id(), nowMillis);
    }

    private void believeIfDue(NodeId id, long nowMillis) {
        NodeInfo said = hearsay.get(id);
        if (said == null) return;
        NodeInfo known = others.get(id);
        boolean isDue = known == null
                ? isInView(said) || !hasView()
                : known.incarnation() == said.incarnation() || (isInView(known) && placeOf(said) > placeOf(known));
        if (!isDue) return;
        hearsay.remove(id);
        heard(said, highestCounter, nowMillis);
    }

    synchronized void viewChanged(List<Incarnation> members, long nowMillis) {
        Map<Incarnation, Integer> places = new HashMap<>();
        members.forEach(member -> places.put(member, places.size()));
        List<NodeInfo> dropped = others.values().stream()
                .filter(node -> isInView(node) && !places.containsKey(Incarnation.of(node)))
                .toList();
        view = places;
        coordinator = members.get(0).node();
        dropped.forEach(node -> remove(node.id()));
        List.copyOf(hearsay.keySet()).forEach(node -> believeIfDue(node, nowMillis));
    }

    synchronized void dropSilent(long nowMillis) {
        // A newcomer to a large pool cannot ask them all, and may wait long for its view.
        if (!hasView() && !isSmall()) return;
        for (NodeInfo node : outsideView()) {
            if (nowMillis - heardAt.getOrDefault(node.id(), 0L) <= UNCONFIRMED_STAY_MILLIS) continue;
            remove(node.id());
            believeIfDue(node.id(), nowMillis);
        }
    }

    /** In a small pool, every node talks to every other. In a large one, they go through the coordinator. */
    public synchronized boolean isSmall() {
        return isSmall(Math.max(view.size(), size()));
    }

    /** Whether a circuit to every node is too much for what many people do at once, such as watching the dashboard. */
    public synchronized boolean isVeryLarge() {
        return size() > Timing.LARGE_POOL;
    }

    static boolean isSmall(int nodes) {
        return nodes <= Timing.SMALL_POOL;
    }

    synchronized int size() {
        return others.size() + 1;
    }

    Optional<NodeId> coordinator() {
        return Optional.ofNullable(coordinator);
    }

    /** False while there is no view. */
    boolean isCoordinator() {
        return self.id().equals(coordinator);
    }

    synchronized void saidGoodbye(NodeId node) {
        Optional.ofNullable(lastHeard.get(node)).ifPresent(last -> saidGoodbye.put(node, last));
        remove(node);
    }

    synchronized void forget(NodeId node) {
        hearsay.remove(node);
        remove(node);
    }

    private void remove(NodeId node) {
        heardAt.remove(node);
        if (others.remove(node) != null) watchers.forEach(watcher -> watcher.absent(node));
    }

    synchronized boolean hasView() {
        return !view.isEmpty();
    }

    private boolean isInView(NodeInfo node) {
        return placeOf(node) >= 0;
    }

    private int placeOf(NodeInfo node) {
        return view.getOrDefault(Incarnation.of(node), -1);
    }

    synchronized List<NodeInfo> outsideView() {
        return others.values().stream().filter(node -> !isInView(node)).toList();
    }

    /** Members of the view that this node knows nothing of. */
    synchronized List<NodeId> strangers() {
        return view.keySet().stream()
                .map(Incarnation::node)
                .filter(node -> find(node).isEmpty())
                .toList();
    }

    /** Members of the view whose agent has said goodbye, or has started again. */
    synchronized List<Incarnation> outdated() {
        return view.keySet().stream()
                .filter(member -> member.equals(saidGoodbye.get(member.node()))
                        || find(member.node())
                                .filter(known -> known.incarnation() != member.number())
                                .isPresent())
                .toList();
    }
}
