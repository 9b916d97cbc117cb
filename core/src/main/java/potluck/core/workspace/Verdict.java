package potluck.core.workspace;

/** What becomes of an {@link Access}. */
public enum Verdict {
    ALLOW,
    /** The change is made once the original has been kept. It gives no file the right to be run. */
    KEEP_FIRST,
    /** It is made so that only ranks on other nodes see it, and is set aside at the end. */
    ASIDE,
    /** The path is the node's own. */
    SCRATCH,
    /** The rank is told that nothing is there. */
    ABSENT,
    /** The same, and the user is told that the rank wanted it. */
    WITHHELD,
    /** The rank is refused, and does without. */
    SPARE,
    /** The rank is refused, as the user has said. */
    REFUSE,
    ASK;

    public boolean permits() {
        return this == ALLOW || this == KEEP_FIRST || this == ASIDE;
    }
}
