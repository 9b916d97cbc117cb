package potluck.mesh.network;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import potluck.core.NodeId;
import potluck.platform.host.Endpoint;
import potluck.platform.settings.PeerAddress;
import potluck.platform.state.StateFile;

/** The members that this node has heard of. It is kept on disk, so that a restart finds them again. */
public final class AddressBook {
    private static final int MAX_CONTACTS = 2048;
    private static final int MAX_ENDPOINTS = 16;

    private record Reached(NodeId node, Endpoint at) {}

    private record Saved(List<Contact> contacts, List<Reached> reached) {}

    // Least recently heard of first.
    private final Map<NodeId, Contact> contacts = new LinkedHashMap<>();
    private final Map<NodeId, Endpoint> lastGood = new HashMap<>();
    private final Map<NodeId, String> calledFrom = new HashMap<>();
    private boolean unsaved;

    public synchronized void load(Path file) {
        StateFile.readIfSound(file, Saved.class).ifPresent(saved -> {
            saved.contacts().forEach(this::put);
            saved.reached().forEach(each -> worked(each.node(), each.at()));
        });
        unsaved = false;
    }

    public void saveIfChanged(Path file) throws IOException {
        Saved saved;
        synchronized (this) {
            if (!unsaved) return;
            unsaved = false;
            saved = new Saved(
                    all(),
                    lastGood.entrySet().stream()
                            .map(each -> new Reached(each.getKey(), each.getValue()))
                            .toList());
        }
        StateFile.writeLazily(file, saved);
    }

    /** What a node says of itself replaces what was known. */
    public synchronized void put(Contact contact) {
        unsaved |= !contact.equals(contacts.remove(contact.id()));
        contacts.put(contact.id(), contact);
        if (contacts.size() > MAX_CONTACTS) forget(contacts.keySet().iterator().next());
    }

    public synchronized void forget(NodeId node) {
        unsaved |= contacts.remove(node) != null;
        lastGood.remove(node);
        calledFrom.remove(node);
    }

    /** A node that has dialled this one may never be dialled itself. Its own address is then the best guess. */
    synchronized void calledFrom(NodeId node, String address) {
        calledFrom.put(node, address);
    }

    /** Puts {@code endpoint} first. The node need not know of it, as behind a forwarded port. */
    public synchronized void worked(NodeId node, Endpoint endpoint) {
        if (contacts.containsKey(node)) unsaved |= !endpoint.equals(lastGood.put(node, endpoint));
    }

    public synchronized Optional<Endpoint> lastGood(NodeId node) {
        return Optional.ofNullable(lastGood.get(node));
    }

    /** Its endpoints, and what it advertises. */
    public synchronized List<PeerAddress> addresses(NodeId node) {
        return Stream.concat(
                        endpoints(node).stream().map(PeerAddress::of),
                        find(node).stream()
                                .flatMap(
                                        contact -> contact.advertised().stream().limit(MAX_ENDPOINTS)))
                .distinct()
                .toList();
    }

    public synchronized List<Endpoint> endpoints(NodeId node) {
        Contact contact = contacts.get(node);
        if (contact == null) return List.of();
        Stream<Endpoint> own = contact.endpoints().stream()
                .sorted(Comparator.comparing(each -> !each.address().equals(calledFrom.get(node))));
        return Stream.concat(Stream.ofNullable(lastGood.get(node)), own)
                .distinct()
                .limit(MAX_ENDPOINTS)
                .toList();
    }

    public synchronized Optional<Contact> find(NodeId node) {
        return Optional.ofNullable(contacts.get(node));
    }

    public synchronized int size() {
        return contacts.size();
    }

    /** The most recently heard of last. */
    public synchronized List<Contact> all() {
        return List.copyOf(contacts.values());
    }
}
