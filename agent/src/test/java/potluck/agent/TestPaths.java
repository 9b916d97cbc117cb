package potluck.agent;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import potluck.agent.jobnet.Probes;
import potluck.agent.jobnet.Reach;
import potluck.agent.jobnet.Reach.Outcome;
import potluck.agent.jobnet.Survey;
import potluck.mesh.membership.NodeInfo;

/** Makes up the results of probes. */
public final class TestPaths {
    private TestPaths() {}

    /** {@code outcome} takes the names of caller and callee, and gives null where an agent does not answer. */
    public static Survey survey(List<NodeInfo> nodes, BiFunction<String, String, Outcome> outcome) {
        Map<Probes.Pair, List<Reach>> results = new HashMap<>();
        for (NodeInfo from : nodes) {
            for (NodeInfo to : nodes) {
                Outcome result = from.equals(to) ? null : outcome.apply(from.name(), to.name());
                if (result == null) continue;
                results.put(
                        new Probes.Pair(from.id(), to.id()),
                        to.rankNics().stream()
                                .map(nic -> new Reach(nic.address(), result, "198.51.100.1"))
                                .toList());
            }
        }
        return new Survey(nodes, results);
    }

    public static BiFunction<String, String, Outcome> firewallOn(String... names) {
        return (from, to) -> List.of(names).contains(to) ? Outcome.NO_ANSWER : Outcome.OK;
    }

    public static BiFunction<String, String, Outcome> natOn(String name) {
        return (from, to) -> from.equals(name) ? Outcome.NAT : to.equals(name) ? Outcome.NO_ROUTE : Outcome.OK;
    }

    public static BiFunction<String, String, Outcome> largePacketsLostTo(String name) {
        return (from, to) -> to.equals(name)
                ? Outcome.LARGE_PACKETS_LOST
                : from.equals(name) ? Outcome.LARGE_REPLIES_LOST : Outcome.OK;
    }
}
