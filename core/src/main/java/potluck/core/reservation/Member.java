package potluck.core.reservation;

import potluck.core.NodeId;

/** A node as a submitter sees it: what it lends, and hints of its load that only steer whom to ask. */
final class Member {
    /** How long a machine counts as one whose user is submitting. */
    static final long SUBMITTING_MILLIS = 300_000;

    private static final long LOAD_HINT_MILLIS = 2_000;
    private static final long SILENCE_HINT_MILLIS = 30_000;

    final NodeId id;

    /** An order of nodes that differs between submitters, so they spread out, and each finds its caches warm. */
    final long shuffle;

    private Peer peer;
    private ResourceVector spare = ResourceVector.NONE;
    private long hintedAtMillis = Long.MIN_VALUE;
    private long hintEndsAtMillis = Long.MIN_VALUE;
    private long submittingUntilMillis = Long.MIN_VALUE;

    Member(NodeId viewer, Peer peer) {
        this.id = peer.id();
        this.peer = peer;
        long mixed = (((long) viewer.value().hashCode() << 32) + id.value().hashCode()) * 0x9e3779b97f4a7c15L;
        mixed = (mixed ^ (mixed >>> 32)) * 0x9e3779b97f4a7c15L;
        this.shuffle = mixed ^ (mixed >>> 29);
    }

    ResourceVector lent() {
        return peer.accepting() ? peer.lent() : ResourceVector.NONE;
    }

    /** Returns whether anything that matters to a job has changed. */
    boolean update(Peer newPeer) {
        ResourceVector lentBefore = lent();
        boolean restarted = peer.incarnation() != newPeer.incarnation();
        peer = newPeer;
        if (!restarted && lentBefore.equals(lent())) return false;
        hintedAtMillis = Long.MIN_VALUE;
        hintEndsAtMillis = Long.MIN_VALUE;
        spare = ResourceVector.NONE;
        return true;
    }

    void heard(Message.Status status, long nowMillis) {
        hint(status.spare(), nowMillis, LOAD_HINT_MILLIS);
        if (status.submitting()) submitted(nowMillis);
    }

    void missed(long nowMillis) {
        hint(ResourceVector.NONE, nowMillis, SILENCE_HINT_MILLIS);
    }

    void submitted(long nowMillis) {
        submittingUntilMillis = nowMillis + SUBMITTING_MILLIS;
    }

    private void hint(ResourceVector resources, long nowMillis, long lifeMillis) {
        spare = resources;
        hintedAtMillis = nowMillis;
        hintEndsAtMillis = nowMillis + lifeMillis;
    }

    boolean isSubmitting(long nowMillis) {
        return nowMillis < submittingUntilMillis;
    }

    ResourceVector expected(long nowMillis) {
        return nowMillis < hintEndsAtMillis ? spare : lent();
    }

    /** When it was last found with nothing to give; the distant past if it had something, or was never asked. */
    long fullAtMillis() {
        return spare.slots() > 0 ? Long.MIN_VALUE : hintedAtMillis;
    }
}
