package potluck.mesh.membership;

import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jgroups.BytesMessage;
import org.jgroups.JChannel;
import org.jgroups.Message;
import org.jgroups.blocks.Request;
import org.jgroups.blocks.RequestCorrelator;
import org.jgroups.blocks.RequestOptions;
import org.jgroups.blocks.UnicastRequest;
import org.jgroups.conf.ClassConfigurator;
import potluck.core.NodeId;

/**
 * JGroups' request and reply, in plain bytes. It is not told of views, since it would then refuse to ask a node that
 * is not yet in one. What goes to one node skips JGroups' retransmission, since its circuit has its own.
 */
final class GroupRequests extends RequestCorrelator implements Messenger.Carrier {
    private static final RequestOptions TO_ONE =
            RequestOptions.SYNC().flags(Message.Flag.OOB, Message.Flag.NO_RELIABILITY);
    private static final RequestOptions TO_VIEW =
            RequestOptions.ASYNC().flags(Message.Flag.OOB).transientFlags(Message.TransientFlag.DONT_LOOPBACK);

    private volatile Messenger.Receiver receiver = (from, bytes, reply) -> {};

    GroupRequests(JChannel channel, Incarnation self) {
        // With handleRequest replaced, JGroups' own kind of handler is never called.
        super(channel.getProtocolStack(), request -> null, self.logical());
        // JGroups looks this up by class, and knows none for a subclass.
        corr_id = ClassConfigurator.getProtocolId(RequestCorrelator.class);
    }

    @Override
    public void deliverTo(Messenger.Receiver next) {
        receiver = next;
    }

    @Override
    public void send(NodeId to, byte[] bytes) {
        try {
            sendUnicastRequest(new BytesMessage(Incarnation.physical(to), bytes), null, TO_ONE);
        } catch (Exception e) {
            throw new IllegalStateException("JGroups cannot send", e);
        }
    }

    @Override
    public void sendToView(byte[] bytes) {
        try {
            sendMulticastRequest(List.of(), new BytesMessage(null, bytes), null, TO_VIEW);
        } catch (Exception e) {
            throw new IllegalStateException("JGroups cannot send", e);
        }
    }

    @Override
    public CompletableFuture<byte[]> request(NodeId to, byte[] bytes) {
        UnicastRequest<byte[]> request = new UnicastRequest<>(this, Incarnation.physical(to), TO_ONE);
        try {
            request.sendRequest(new BytesMessage(Incarnation.physical(to), bytes));
        } catch (Exception e) {
            throw new IllegalStateException("JGroups cannot send", e);
        }
        return request;
    }

    @Override
    protected void handleRequest(Message request, Header header) {
        receiver.receive(Incarnation.nodeOf(request.src()), bytesOf(request), answer -> {
            if (header.rspExpected())
                sendResponse(
                        new BytesMessage(request.src(), answer).setFlag(TO_ONE.flags(), false), header.req_id, false);
        });
    }

    /** JGroups' own method would build whatever object the answer describes. */
    @Override
    protected void handleResponse(Message response, Header header) {
        Request<?> request = requests.get(header.req_id);
        if (request != null) request.receiveResponse(bytesOf(response), response.src(), false);
    }

    static byte[] bytesOf(Message message) {
        if (!message.hasArray() || message.getLength() == 0) return new byte[0];
        return Arrays.copyOfRange(message.getArray(), message.getOffset(), message.getOffset() + message.getLength());
    }
}
