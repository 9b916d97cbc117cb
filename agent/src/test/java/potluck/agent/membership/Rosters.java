package potluck.agent.membership;

/** Fills a roster for tests outside this package. */
public final class Rosters {
    private Rosters() {}

    public static Roster of(NodeInfo self, NodeInfo... others) {
        Roster roster = new Roster(self);
        for (NodeInfo other : others) roster.heard(other, 0);
        return roster;
    }
}
