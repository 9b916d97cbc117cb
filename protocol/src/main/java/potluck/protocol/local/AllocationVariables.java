package potluck.protocol.local;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** How the processes of a script know their allocation. {@code native/src/launchers.h} is the other side. */
public final class AllocationVariables {
    /** Its directory. */
    public static final String DIRECTORY = "POTLUCK_ALLOCATION";

    /** The launcher that was called by its own path. */
    public static final String LAUNCHER = "POTLUCK_LAUNCHER";

    /** In that directory, the stand-ins for launchers. */
    public static final String BIN = "bin";

    /** In that directory if the script outlives its agent, so that its commands wait for the next. */
    public static final String PATIENT = "patient";

    /** Set for what was submitted through {@code potluck slurm}, which may run on any node. */
    public static final String VIA_SLURM = "POTLUCK_SLURM";

    /** Beside the native program, the directory of {@link #SLURM_COMMANDS}. */
    public static final String SLURM_DIRECTORY = "slurm";

    public static final List<String> SLURM_COMMANDS = Stream.of(Invocation.Verb.values())
            .filter(Invocation.Verb::isSlurms)
            .map(Invocation.Verb::word)
            .toList();

    public static final List<String> STAND_INS = Stream.concat(
                    Stream.of("mpirun", "mpiexec", "oshrun", "shmemrun"), SLURM_COMMANDS.stream())
            .toList();

    /** The name of that directory in the step's own, for a script that runs on a worker. */
    public static final String ON_WORKER = "allocation";

    public static final String LIBRARY = "potluck-launchers.so";

    /** Preloaded into ranks with no sandbox, where it resolves the names of the job's nodes. */
    public static final String NAMES_LIBRARY = "potluck-names.so";

    private static final Pattern OURS = Pattern.compile(
            "POTLUCK_(ADDRESSES|ALLOCATION|LAUNCHER|JOB|SIZE|NODE|TASK|ATTEMPT)|SLURMD_NODENAME|SLURM_(JOB\\w+|ARRAY_\\w+|SUBMIT_\\w+"
                    + "|N(TASKS\\w*|PROCS|NODES|ODELIST|ODEID)|TASKS_PER_NODE|CPUS_\\w+|GPUS\\w*|MEM_PER_\\w+|RESTART_COUNT|PROCID|LOCALID)");

    private AllocationVariables() {}

    /** For what must find the real launchers. */
    public static Map<String, String> without(Map<String, String> environment) {
        String directory = environment.get(DIRECTORY);
        if (directory == null) return environment;
        Map<String, String> rest = new LinkedHashMap<>(environment);
        rest.keySet().removeIf(OURS.asMatchPredicate());
        removeEntries(rest, "PATH", (directory + "/" + BIN)::equals);
        removeEntries(
                rest, "LD_PRELOAD", entry -> entry.endsWith("/" + LIBRARY) || entry.endsWith("/" + NAMES_LIBRARY));
        return rest;
    }

    /** For what must find the real Slurm too. */
    public static Map<String, String> withoutSlurm(Map<String, String> environment) {
        Map<String, String> rest = new LinkedHashMap<>(without(environment));
        removeEntries(rest, "PATH", entry -> entry.endsWith("/libexec/" + SLURM_DIRECTORY));
        return rest;
    }

    private static void removeEntries(Map<String, String> environment, String name, Predicate<String> unwanted) {
        String rest = Arrays.stream(environment.getOrDefault(name, "").split(":", -1))
                .filter(unwanted.negate())
                .collect(Collectors.joining(":"));
        if (rest.isEmpty()) environment.remove(name);
        else environment.put(name, rest);
    }
}
