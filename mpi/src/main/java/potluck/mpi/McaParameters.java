package potluck.mpi;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import potluck.platform.RawPaths;

/** Reads the files in which an Open MPI's administrator and its user set its parameters. */
public final class McaParameters {
    // For each framework, its plug-in that carries messages over InfiniBand or RoCE.
    private static final Map<String, String> FOR_FABRICS = Map.of("pml", "ucx", "osc", "ucx", "mtl", "ofi");
    private static final Pattern SETTING = Pattern.compile("(?m)^[ \\t]*(\\w+)[ \\t]*=(.*)$");
    /** The variable that lists the files. */
    public static final String FILES = "OMPI_MCA_mca_base_param_files";

    private static final int MAX_FILE_BYTES = 1 << 20;
    private static final String USERS_FILE = "/mca-params.conf";

    private McaParameters() {}

    /**
     * The variables that say what {@code systemFile} and the user's own files do, and one that keeps Open MPI from
     * reading those itself. Of two files that set one parameter, the user's holds.
     */
    static Map<String, String> inFiles(SystemRoot system, Path systemFile, Map<String, String> environment) {
        String home = environment.getOrDefault("HOME", "/nonexistent");
        Map<String, String> variables = new TreeMap<>();
        String files =
                environment.getOrDefault(FILES, home + "/.openmpi" + USERS_FILE + "," + RawPaths.text(systemFile));
        for (String file : files.split("[,:]", -1)) add(system, file, "OMPI_MCA_", variables);
        add(system, home + "/.prte" + USERS_FILE, "PRTE_MCA_", variables);
        add(system, home + "/.pmix" + USERS_FILE, "PMIX_MCA_", variables);
        variables.put(FILES, "none");
        return variables;
    }

    private static void add(SystemRoot system, String file, String prefix, Map<String, String> variables) {
        if (file.startsWith("/"))
            parse(read(system, RawPaths.of(file)))
                    .forEach((name, value) -> variables.putIfAbsent(prefix + name, value));
    }

    static String read(SystemRoot system, Path file) {
        return system.text(file, MAX_FILE_BYTES);
    }

    private static Map<String, String> parse(String file) {
        Map<String, String> values = new TreeMap<>();
        for (Matcher line = SETTING.matcher(file); line.find(); )
            values.put(line.group(1), line.group(2).strip().replaceFirst("^([\"'])(.*)\\1$", "$2"));
        return values;
    }

    /**
     * The variables that bring back the fabrics' plug-ins which {@code file} rules out, as Debian's does. A plug-in that
     * it chooses by name is the administrator's choice, and stays.
     */
    static Map<String, String> allowingFabrics(String file) {
        Map<String, String> variables = new TreeMap<>();
        parse(file).forEach((framework, setting) -> {
            String value = setting.replaceAll("\\s", "");
            if (!FOR_FABRICS.containsKey(framework) || !value.startsWith("^")) return;
            List<String> excluded = new ArrayList<>(List.of(value.substring(1).split(",")));
            if (excluded.remove(FOR_FABRICS.get(framework)))
                variables.put("OMPI_MCA_" + framework, excluded.isEmpty() ? "" : "^" + String.join(",", excluded));
        });
        return variables;
    }
}
