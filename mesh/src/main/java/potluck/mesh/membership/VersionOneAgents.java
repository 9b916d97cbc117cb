package potluck.mesh.membership;

import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jgroups.BytesMessage;
import org.jgroups.Message;
import org.jgroups.util.ByteArrayDataOutputStream;
import org.jgroups.util.Util;
import org.jspecify.annotations.Nullable;
import potluck.core.NodeId;
import potluck.mesh.identity.PolicyStore;
import potluck.mesh.identity.SignedPolicy;
import potluck.mesh.network.AddressBook;
import potluck.mesh.network.Contact;
import potluck.mesh.network.Link;
import potluck.mesh.network.Links;
import potluck.mesh.network.Transport;
import potluck.platform.Json;
import potluck.platform.host.Endpoint;
import potluck.platform.host.Machine;
import potluck.protocol.Frame;
import potluck.protocol.peer.Envelope;
import potluck.protocol.peer.Handshake;

/**
 * Tells the users of potluck 0.1 to upgrade. Such an agent shows a refusal only when it joins. So once it is a member,
 * its greetings are answered in its own protocol, by a node that lends nothing and whose tag says what to do. Its
 * {@code nodes} shows that tag, and its {@code doctor} sees the newer release. The policy passes both ways.
 */
final class VersionOneAgents implements Links.OtherVersionHandler {
    private static final int VERSION = 1;
    private static final char MESSAGES = 'M';
    private static final char GREETING = 'g';
    private static final char DATA = 'd';
    private static final char DATA_WANTING_ACK = 'D';
    private static final char ACK = 'a';

    private record OldNodeInfo(
            NodeId id,
            int incarnation,
            long serial,
            String name,
            long seniority,
            String invite,
            String release,
            List<Endpoint> endpoints,
            Machine machine,
            boolean sandbox,
            List<String> tags,
            String state) {}

    private record OldGreeting(OldNodeInfo node, @Nullable SignedPolicy policy) {}

    /** As much of their greeting as is of use. */
    private record TheirGreeting(Contact node, @Nullable SignedPolicy policy) {}

    private final Roster roster;
    private final Links links;
    private final AddressBook book;
    private final PolicyStore policy;

    VersionOneAgents(Roster roster, Transport transport, PolicyStore policy) {
        this.roster = roster;
        this.links = transport.links();
        this.book = transport.book();
        this.policy = policy;
    }

    @Override
    public boolean serve(Link link, Handshake.Opening opening) throws IOException {
        NodeId peer = link.peer().node();
        boolean memberStarts =
                opening.kind() == Handshake.GREETING && book.find(peer).isPresent();
        if (opening.version() != VERSION || !(memberStarts || opening.kind() == MESSAGES)) return false;
        link.frames().write(Handshake.ACCEPTED);
        if (memberStarts) link.frames().write(GREETING, greetingFor(peer));
        else answerQuestions(link);
        return true;
    }

    private byte[] greetingFor(NodeId peer) {
        NodeInfo self = roster.self();
        String tag = "upgrade-potluck-on-" + book.find(peer).map(Contact::name).orElse("your-machine");
        return Json.write(new OldGreeting(
                new OldNodeInfo(
                        self.id(),
                        self.incarnation(),
                        self.serial(),
                        self.name(),
                        self.seniority(),
                        self.invite(),
                        self.release(),
                        self.endpoints().stream()
                                .filter(endpoint -> !endpoint.isIpv6())
                                .toList(),
                        self.machine(),
                        self.sandbox(),
                        List.of(tag),
                        "newer"),
                policy.signed()));
    }

    /** It greets every 2 s. If it stops, the link's read timeout ends this. */
    private void answerQuestions(Link link) throws IOException {
        while (true) {
            Frame frame = link.frames().read();
            links.sawOtherVersion(link, VERSION);
            if (frame.kind() == DATA_WANTING_ACK) link.frames().write(ACK);
            if (frame.kind() == ACK) continue;
            Message message = CircuitTransport.parse(link.peer(), frame.payload());
            // All but JGroups' own messages have this flag.
            if (!message.isFlagSet(Message.Flag.NO_RELIABILITY)) continue;
            // After the topic comes the question's number, which the answer repeats.
            Envelope question = Envelope.decode(GroupRequests.bytesOf(message));
            byte[] body = question.body();
            if (body.length < Long.BYTES) throw new ProtocolException("a message is cut short");
            Optional<byte[]> answer =
                    answer(link.peer().node(), question.topic(), Arrays.copyOfRange(body, Long.BYTES, body.length));
            if (answer.isPresent()) link.frames().write(DATA, reply(message, body, answer.get()));
        }
    }

    private Optional<byte[]> answer(NodeId peer, String topic, byte[] json) throws IOException {
        // How many slots are free. Without an answer, its `nodes` would be slow.
        if (topic.equals("free")) return Optional.of(Json.write(0));
        if (!topic.equals("hello")) return Optional.empty();
        TheirGreeting theirs = Json.read(json, TheirGreeting.class);
        if (theirs.node().id().equals(peer)) book.put(theirs.node());
        policy.offer(theirs.policy());
        return Optional.of(greetingFor(peer));
    }

    private byte[] reply(Message question, byte[] questionBody, byte[] answer) throws IOException {
        byte[] body = ByteBuffer.allocate(Long.BYTES + answer.length)
                .put(questionBody, 0, Long.BYTES)
                .put(answer)
                .array();
        Message reply = new BytesMessage(question.src(), new Envelope("answer", body).encode())
                .setSrc(Incarnation.physical(roster.self().id()))
                .setFlag(Message.Flag.OOB, Message.Flag.NO_RELIABILITY);
        ByteArrayDataOutputStream bytes = new ByteArrayDataOutputStream(body.length);
        Util.writeMessage(reply, bytes, false);
        return Arrays.copyOf(bytes.buffer(), bytes.position());
    }
}
