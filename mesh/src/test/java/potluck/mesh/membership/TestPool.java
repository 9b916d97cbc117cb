package potluck.mesh.membership;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadLocalRandom;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import potluck.core.NodeId;
import potluck.core.reservation.ResourceVector;
import potluck.mesh.TestNetwork;
import potluck.mesh.TestNodeInfo;
import potluck.mesh.identity.Identity;
import potluck.mesh.identity.Owner;
import potluck.mesh.identity.PolicyStore;
import potluck.mesh.network.Listener;
import potluck.mesh.network.Scope;
import potluck.mesh.network.Transport;
import potluck.platform.host.Endpoint;
import potluck.platform.settings.PeerAddress;
import potluck.platform.settings.SettingsFile;
import potluck.platform.time.Scheduler;

/** The meshes of several agents on a made-up network. Closing it fails if any of them has logged an error. */
final class TestPool implements AutoCloseable {
    static final Messenger.Question<String, String> ECHO = new Messenger.Question<>("echo", String.class, String.class);

    final TestNetwork network = new TestNetwork();
    final Owner owner = Owner.create("physics");

    private final Scope scope =
            new Scope(SettingsFile.read(Path.of("/nonexistent/settings.toml")).settings());
    private final List<Node> nodes = new CopyOnWriteArrayList<>();
    private final List<String> errors = new CopyOnWriteArrayList<>();
    private final Handler errorLog = new Handler() {
        @Override
        public void publish(LogRecord entry) {
            if (entry.getLevel().equals(Level.SEVERE)) errors.add(entry.getMessage() + " " + entry.getThrown());
        }

        @Override
        public void flush() {}

        @Override
        public void close() {}
    };

    TestPool() {
        Logger.getLogger("").addHandler(errorLog);
    }

    /** One run of an agent. */
    final class Node {
        final String wantedName;
        final TestNetwork.Host host;
        final Identity identity;
        final NodeId id;
        final PolicyStore policy;
        final Transport transport;
        final Roster roster;
        final Membership membership;
        final List<NodeId> departures = new CopyOnWriteArrayList<>();
        private final Scheduler scheduler = Scheduler.ofThisMachine();

        Node(String wantedName, TestNetwork.Host host, Identity identity) {
            this.wantedName = wantedName;
            this.host = host;
            this.identity = identity;
            id = identity.credential().node();
            policy = new PolicyStore(identity);
            Listener listener = new Listener(host.network(), scope, Optional.empty(), Optional.empty(), scheduler);
            transport = new Transport(listener, identity, policy, scheduler);
            NodeInfo.Fixed fixed = new NodeInfo.Fixed(
                    id,
                    ThreadLocalRandom.current().nextInt(),
                    identity.credential().invite(),
                    "0.2.0",
                    null,
                    TestNodeInfo.node(wantedName, 1).machine(),
                    List.of(),
                    true,
                    false,
                    null,
                    null,
                    NodeInfo.GpuFacts.NONE);
            roster = new Roster(new NodeInfo(
                    fixed,
                    0,
                    wantedName,
                    0,
                    NodeInfo.Networks.of(transport),
                    ResourceVector.ofSlots(1),
                    NodeInfo.READY));
            membership = new Membership(identity, transport, roster, policy, List.of(), scheduler);
            membership.messenger().answer(ECHO, (from, text) -> text);
            roster.onChange(node -> {
                if (roster.find(node).isEmpty()) departures.add(node);
            });
            nodes.add(this);
        }

        Endpoint endpoint() {
            return roster.self().endpoints().get(0);
        }

        /** With nobody to go through, it starts the pool. */
        Node enter(Node... through) {
            Membership.Survey survey = membership.survey(
                    Arrays.stream(through)
                            .map(Node::endpoint)
                            .map(PeerAddress::of)
                            .toList(),
                    through.length > 0);
            roster.changeSelf(self -> self.named(survey.freeName(wantedName), survey.seniority()));
            membership.enter(wantedName, () -> 0);
            return this;
        }

        List<String> names() {
            return roster.all().stream().map(NodeInfo::name).toList();
        }

        boolean getsAnswerFrom(Node other) {
            return membership
                    .messenger()
                    .ask(other.id, ECHO, "hello", Duration.ofSeconds(3))
                    .equals(Optional.of("hello"));
        }

        void stop() {
            membership.close();
            transport.close();
        }

        /** Its peers hear nothing more from it, not even that its connections are closed. */
        void powerOff() {
            host.unplug();
            host.kill();
        }
    }

    /** A node that has not yet looked for the pool. */
    Node prepare(String name) {
        return new Node(name, network.host(), Identity.enrol(owner.invite(List.of())));
    }

    /** Another run of {@code node}'s agent, on {@code host}. */
    Node copy(Node node, TestNetwork.Host host) {
        return new Node(node.wantedName, host, node.identity);
    }

    /** The first is the coordinator. */
    List<Node> form(String... names) {
        Node first = prepare(names[0]).enter();
        awaitSettled(Duration.ofSeconds(10), List.of(first));
        Arrays.stream(names).skip(1).forEach(name -> prepare(name).enter(first));
        List<Node> formed = List.copyOf(nodes);
        awaitSettled(Duration.ofSeconds(20), formed);
        return formed;
    }

    /** Each has exactly these in its roster and in its view. */
    static void awaitSettled(Duration patience, List<Node> members) {
        List<NodeId> ids = members.stream().map(member -> member.id).toList();
        await().atMost(patience)
                .untilAsserted(() -> assertThat(members).allSatisfy(member -> {
                    assertThat(member.roster.all()).extracting(NodeInfo::id).containsExactlyInAnyOrderElementsOf(ids);
                    assertThat(member.roster.hasView()).isTrue();
                    assertThat(member.roster.outsideView()).isEmpty();
                    assertThat(member.roster.strangers()).isEmpty();
                    assertThat(member.roster.outdated()).isEmpty();
                }));
    }

    @Override
    public void close() {
        Logger.getLogger("").removeHandler(errorLog);
        for (Node node : nodes) {
            node.stop();
            node.scheduler.close();
        }
        assertThat(errors).as("errors in the log").isEmpty();
    }
}
