package potluck.node.jobnet;

/** What came of one node calling one address of another. */
public record Reach(String address, Outcome outcome, String detail) {
    /** The more telling come first. */
    public enum Outcome {
        OK,
        /** The callee saw another source address than the caller's own. */
        NAT,
        LARGE_PACKETS_LOST,
        LARGE_REPLIES_LOST,
        REFUSED,
        NO_ANSWER,
        STRANGER,
        NO_ROUTE
    }

    public boolean works() {
        return outcome == Outcome.OK;
    }
}
