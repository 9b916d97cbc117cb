package potluck.core.ranks;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import potluck.core.ranks.RankState.Channel;
import potluck.core.ranks.RankState.Operation;

/** The messages that ranks have begun to send, and that their receivers have not yet been given. */
final class Unreceived {
    record Label(int communicator, int tag) {
        static Label of(long key) {
            return new Label((int) (key >>> Integer.SIZE), (int) key);
        }

        boolean fits(Operation receive) {
            return communicator == receive.communicator() && (receive.tag() == RankState.ANY || tag == receive.tag());
        }
    }

    /** Those of one channel. Their label is known only if they all have the same. */
    record Batch(int from, int index, int count, @Nullable Label label, Channel sender) {
        /** Whether the last message that was sent in the channel is known to be like these. */
        boolean isLastSent() {
            return label != null && label.equals(Label.of(sender.lastSentKey()));
        }

        boolean isExpectedBy(RankState receiver) {
            return receiver.operations().stream()
                    .anyMatch(each -> each.kind() == RankState.Kind.RECEIVE && mayFit(each));
        }

        boolean mayFit(Operation receive) {
            if (receive.peer() != RankState.ANY && receive.peer() != from) return false;
            if (label != null) return label.fits(receive);
            return receive.tag() == RankState.ANY || indexOf(receive.tag()) == index;
        }
    }

    private record Way(int from, int to, int index) {}

    private final Map<Integer, List<Batch>> byReceiver = new HashMap<>();
    private final Set<Integer> among;
    private boolean addsUp = true;

    /** Only those between {@code ranks}. */
    Unreceived(List<RankState> ranks) {
        among = ranks.stream().map(RankState::rank).collect(Collectors.toSet());
        Map<Way, Channel> receivers = new HashMap<>();
        for (RankState rank : ranks) {
            for (Channel channel : channelsOf(rank)) {
                if (channel.received() != 0)
                    receivers.put(new Way(channel.peer(), rank.rank(), channel.index()), channel);
            }
        }
        for (RankState rank : ranks) {
            for (Channel sender : channelsOf(rank))
                add(rank.rank(), sender, receivers.remove(new Way(rank.rank(), sender.peer(), sender.index())));
        }
        addsUp &= receivers.isEmpty();
    }

    private List<Channel> channelsOf(RankState rank) {
        return Objects.requireNonNull(rank.messages()).channels().stream()
                .filter(channel -> among.contains(channel.peer()))
                .toList();
    }

    private void add(int from, Channel sender, @Nullable Channel receiver) {
        int count = sender.sent() - (receiver == null ? 0 : receiver.received());
        addsUp &= count >= 0;
        if (count <= 0) return;
        long keys = sender.sentKeys() - (receiver == null ? 0 : receiver.receivedKeys());
        long key = count == 1 ? keys : sender.lastSentKey();
        Label label = keys == key * count ? Label.of(key) : null;
        byReceiver
                .computeIfAbsent(sender.peer(), peer -> new ArrayList<>())
                .add(new Batch(from, sender.index(), count, label, sender));
    }

    static int indexOf(int tag) {
        return Integer.remainderUnsigned(tag, RankState.CHANNELS);
    }

    /** False if a rank has received what nobody was seen to send. */
    boolean addsUp() {
        return addsUp;
    }

    List<Batch> to(int rank) {
        return byReceiver.getOrDefault(rank, List.of());
    }
}
