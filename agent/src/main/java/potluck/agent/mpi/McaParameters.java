package potluck.agent.mpi;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads an Open MPI's own file of parameters. */
final class McaParameters {
    // For each framework, its plug-in that carries messages over InfiniBand or RoCE.
    private static final Map<String, String> FOR_FABRICS = Map.of("pml", "ucx", "osc", "ucx", "mtl", "ofi");
    private static final Pattern SETTING = Pattern.compile("(?m)^[ \\t]*(pml|osc|mtl)[ \\t]*=(.*)$");

    private McaParameters() {}

    /**
     * The variables that bring back the fabrics' plug-ins which {@code file} rules out, as Debian's does. A plug-in that
     * it chooses by name is the administrator's choice, and stays.
     */
    static Map<String, String> allowingFabrics(String file) {
        Map<String, String> values = new TreeMap<>();
        for (Matcher line = SETTING.matcher(file); line.find(); )
            values.put(line.group(1), line.group(2).replaceAll("[\\s\"]", ""));
        Map<String, String> variables = new TreeMap<>();
        values.forEach((framework, value) -> {
            if (!value.startsWith("^")) return;
            List<String> excluded = new ArrayList<>(List.of(value.substring(1).split(",")));
            if (excluded.remove(FOR_FABRICS.get(framework)))
                variables.put("OMPI_MCA_" + framework, excluded.isEmpty() ? "" : "^" + String.join(",", excluded));
        });
        return variables;
    }
}
