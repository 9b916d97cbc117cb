package potluck.coordinator.plan;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import potluck.coordinator.software.SoftwareVariables;
import potluck.coordinator.variables.VariableFilter;
import potluck.core.Failure;
import potluck.core.workspace.Places;
import potluck.platform.host.Commands;
import potluck.protocol.spec.Image;
import potluck.protocol.spec.JobSpec;

/** Which of the user's variables go where. */
public final class JobEnvironment {
    private static final Pattern LOCALE = Pattern.compile("LANG|LANGUAGE|LC_.*|TZ|OMP_.*");
    private static final Pattern MPI_SETTING =
            Pattern.compile("(OMPI_MCA|PRTE_MCA|PMIX_MCA|MPIR_CVAR|MPICH|HYDRA|I_MPI|MV2|MVP|UCX|FI|MPI4PY)_.*");

    // Numbers, perhaps with a unit; a word; options; a path or a list of them; the name of a file.
    private static final Pattern PLAIN = Pattern.compile(
            "(?s)[-+.,:\\deE x]{0,64}[A-Za-z%]{0,3}|\\p{L}+|--?[A-Za-z].*|(~|\\.{1,2})?/.*|\\.{1,2}|[\\w.+-]+/[\\w./+-]*|[\\w+-]+\\.[A-Za-z]\\w{0,4}");
    // A launcher or rank that saw these would believe that it is part of another job.
    private static final Pattern FOREIGN = Pattern.compile(
            "(SLURM|SLURMD|PBS|LSB|LSF|SGE|PE|COBALT|LOADL|FLUX|PMI|OMPI_COMM_WORLD|OMPI_UNIVERSE|_CONDOR)_.*|PMIX_(?!MCA_).*|MPI_LOCAL.*"
                    + "|HYDRA_(BOOTSTRAP|LAUNCHER|HOST_FILE).*|I_MPI_HYDRA_(BOOTSTRAP|HOST_FILE).*|POTLUCK_(INVITE|RANK|SUPERVISOR|KINDS|PROFILE|PTY|CHECK|TRACE|FINISHED)");

    private final Map<String, String> own = new TreeMap<>();
    private final Map<String, String> passed = new TreeMap<>();
    private final List<String> withheld = new ArrayList<>();
    private final List<String> temporaryPaths = new ArrayList<>();

    /** {@code text} is where the job may mention variables. */
    public JobEnvironment(JobSpec spec, Map<String, String> inherited, String text) {
        // A command from a sandbox has that image's variables already, and its user's changes to them.
        Optional<Image> image = spec.image()
                .filter(any -> spec.isSandboxed()
                        && Objects.requireNonNull(spec.sandboxing()).within() == null);
        inherited.forEach((name, value) -> {
            if (FOREIGN.matcher(name).matches() || (image.isPresent() && SoftwareVariables.findsSoftware(name))) return;
            own.put(name, value);
            boolean isWanted = LOCALE.matcher(name).matches()
                    || MPI_SETTING.matcher(name).matches()
                    || (!SoftwareVariables.isSearchPath(name)
                            && (spec.launch().allVariables()
                                    || PLAIN.matcher(value).matches()
                                    || mentions(text, name)));
            if (isWanted && VariableFilter.mayTravel(name, value)) passed.put(name, value);
        });
        image.ifPresent(its -> passed.putAll(variablesOf(its)));
        if (spec.size().cpusPerRank() != null)
            passed.putIfAbsent("OMP_NUM_THREADS", spec.size().cpusPerRank().toString());
        passed.putAll(named(spec.launch().variables(), inherited));
        own.putAll(passed);
        // Other nodes have it in any case.
        own.putIfAbsent("TMPDIR", Places.TEMP);
        passed.forEach((name, value) -> {
            if (Stream.of(Places.TEMP, Places.VAR_TEMP).anyMatch(place -> Places.isBeneath(value, place))
                    && (mentions(text, name) || text.contains(value))) temporaryPaths.add(value);
        });

        own.forEach((name, value) -> {
            if (!passed.containsKey(name) && VariableFilter.isWithheld(name, value) && mentions(text, name))
                withheld.add(name);
        });
    }

    /** For {@code potluck shell}, which gets what a rank of a batch job would. */
    public static Map<String, String> ofShell(Image image, Map<String, String> inherited) {
        Map<String, String> variables = new TreeMap<>(inherited);
        variables
                .entrySet()
                .removeIf(each -> FOREIGN.matcher(each.getKey()).matches()
                        || SoftwareVariables.findsSoftware(each.getKey())
                        || !VariableFilter.mayTravel(each.getKey(), each.getValue()));
        variables.putAll(variablesOf(image));
        return variables;
    }

    private static Map<String, String> variablesOf(Image image) {
        Map<String, String> variables = new TreeMap<>(image.environment());
        variables.putIfAbsent("PATH", Commands.SYSTEM_PATH);
        return variables;
    }

    /** For a compiler or a command of {@code --build}. In an image, that gets no more than a rank on another node would. */
    public static Map<String, String> ofBuild(JobSpec spec) {
        // A script's own variables are this machine's, and its build's are not.
        JobSpec programs = spec.with(new JobSpec.Task(spec.task().command(), List.of(), false, null, null));
        Map<String, String> variables =
                new TreeMap<>(new JobEnvironment(programs, spec.origin().environment(), "").local());
        if (spec.image().isPresent())
            variables.entrySet().removeIf(each -> !VariableFilter.mayTravel(each.getKey(), each.getValue()));
        return variables;
    }

    /** A program that has "SIM_" in it may well read all the variables that begin so. */
    private static boolean mentions(String text, String name) {
        return hasName(text, name) || hasName(text, name.substring(0, name.indexOf('_', 1) + 1));
    }

    private static boolean hasName(String text, String name) {

        for (int at = name.isEmpty() ? -1 : text.indexOf(name); at >= 0; at = text.indexOf(name, at + 1)) {
            if (!isOfName(text, at - 1) && !isOfName(text, at + name.length())) return true;
        }
        return false;
    }

    /** Fortran keeps its strings with nothing between them, but names are in capitals. */
    private static boolean isOfName(String text, int index) {
        if (index < 0 || index >= text.length()) return false;
        char next = text.charAt(index);
        return next == '_' || (next >= 'A' && next <= 'Z');
    }

    /** Each of {@code words} is NAME or NAME=VALUE. */
    static Map<String, String> named(List<String> words, Map<String, String> inherited) {
        Map<String, String> variables = new TreeMap<>();
        for (String variable : words) {
            String[] parts = variable.split("=", 2);
            String value = parts.length == 2 ? parts[1] : inherited.get(parts[0]);
            if (value == null) {
                throw Failure.usage(
                                "cannot pass " + parts[0],
                                "--env names it, but it is not set here",
                                "set and export it, or give its value: --env " + parts[0] + "=VALUE")
                        .exception();
            }
            variables.put(parts[0], value);
        }
        return variables;
    }

    /** For ranks on the submitter's machine. */
    public Map<String, String> local() {
        return own;
    }

    /** For ranks anywhere. */
    Map<String, String> passed() {
        return passed;
    }

    /** The names of those that the job mentions, and that stay on this machine because they look secret. */
    public List<String> withheld() {
        return withheld;
    }

    /** The paths in /tmp and /var/tmp that the job finds in variables, as after {@code export W=$(mktemp -d)}. */
    List<String> temporaryPaths() {
        return temporaryPaths;
    }

    /** For the launcher, which may send whatever it has to every host, unencrypted. */
    Map<String, String> mpiSettings() {
        Map<String, String> settings = new TreeMap<>(passed);
        settings.keySet().removeIf(name -> !MPI_SETTING.matcher(name).matches());
        return settings;
    }
}
