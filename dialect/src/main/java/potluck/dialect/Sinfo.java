package potluck.dialect;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import potluck.protocol.local.NodeSummary;

/** Lists the nodes that lend slots. */
final class Sinfo {
    static final OptionTable OPTIONS = SlurmQuery.table(
                    "-d,--dead -o,--format= -O,--Format= -R,--list-reasons -l,--long -N,--Node -n,--nodes= -h,--noheader"
                            + " -r,--responding -S,--sort= -t,--states= -s,--summarize",
                    "-a,--all -e,--exact --hide --noconvert -p,--partition=")
            .with("-i,--iterate=", SlurmQuery.refused("use `watch sinfo`"))
            .with("-T,--reservation --json --yaml", SlurmQuery.refused("see `potluck nodes --json`"));

    private Sinfo() {}

    private static String usualFormat(SlurmQuery query) {
        if (query.has("--list-reasons")) return "%20E %N";
        if (query.has("--summarize")) return "%9P %.5a %.10l %.16F %N";
        if (query.has("--Node"))
            return query.has("--long")
                    ? "%#N  %.6D %.9P %.11T %4c %.8z %.6m %.8d %.6w %.8f %20E"
                    : "%#N  %.6D %.9P %6t";
        return query.has("--long")
                ? "%9P %.5a %.10l %.10s %.4r %.8h %.10g %.6D %.11T %N"
                : "%9P %.5a %.10l %.6D %.6t %N";
    }

    static String answer(SlurmQuery query) {
        query.requireNoOperands("name nodes with -n");
        Listing<NodeFields.Group> listing = query.chosenFormat(NodeFields.ALL, "SINFO")
                .orElseGet(() -> NodeFields.ALL.ofLetters(usualFormat(query)));
        List<Fields.Field<NodeFields.Group>> sums =
                NodeFields.SUMS.stream().map(NodeFields.ALL::ofLetter).toList();
        Map<List<String>, List<NodeSummary>> alike = new LinkedHashMap<>();
        for (NodeSummary node : chosen(query)) {
            NodeFields.Group alone = new NodeFields.Group(List.of(node), query.pool.longestRun());
            List<String> likeness = query.has("--Node")
                    ? List.of(node.name())
                    : listing.columns().stream()
                            .map(Listing.Column::field)
                            .filter(field -> !sums.contains(field))
                            .map(field -> field.of(alone))
                            .toList();
            alike.computeIfAbsent(likeness, any -> new ArrayList<>()).add(node);
        }
        List<NodeFields.Group> groups = alike.values().stream()
                .map(nodes -> new NodeFields.Group(nodes, query.pool.longestRun()))
                .sorted(NodeFields.ALL.order(query.list("--sort").orElse(List.of())))
                .toList();
        boolean hasHeader = !query.has("--noheader");
        return (hasHeader && query.has("--long") ? query.times.heading() : "") + listing.plain(groups, hasHeader);
    }

    static List<NodeSummary> lending(SlurmPool pool) {
        return pool.nodes().stream()
                .filter(node -> node.slots() > 0)
                .sorted(Comparator.comparing(NodeSummary::name, HostLists.ORDER))
                .toList();
    }

    private static List<NodeSummary> chosen(SlurmQuery query) {
        Optional<List<String>> names = query.value("--nodes").map(HostLists::expand);
        List<String> states =
                query.list("--states").orElse(query.has("--list-reasons") ? List.of("down", "drain") : List.of("all"));
        return lending(query.pool).stream()
                .filter(node -> names.map(list -> list.contains(node.name())).orElse(true))
                .filter(node -> !query.has(node.answering() ? "--dead" : "--responding"))
                .filter(node -> states.stream()
                        .map(state -> state.toLowerCase(Locale.ROOT))
                        .anyMatch(state -> state.equals("all")
                                || NodeFields.fullState(node).startsWith(state)))
                .toList();
    }
}
