package potluck.platform.host;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** The physical cores that this process may use, each with its hardware threads. */
public record Cores(List<List<Integer>> threadsByCore) {
    public static Cores ofThisProcess() {
        Set<Integer> allowed =
                parseList(SystemFiles.field(SystemFiles.read("/proc/self/status"), "Cpus_allowed_list:"));
        Map<String, List<Integer>> cores = new LinkedHashMap<>();
        for (int cpu : allowed) {
            String siblings = SystemFiles.read("/sys/devices/system/cpu/cpu" + cpu + "/topology/thread_siblings_list");
            cores.computeIfAbsent(siblings.isEmpty() ? "" + cpu : siblings, key -> new ArrayList<>())
                    .add(cpu);
        }
        return new Cores(cores.isEmpty() ? List.of(List.of(0)) : List.copyOf(cores.values()));
    }

    private static Set<Integer> parseList(String list) {
        Set<Integer> cpus = new TreeSet<>();
        Matcher range = Pattern.compile("(\\d+)(?:-(\\d+))?").matcher(list);
        while (range.find()) {
            int first = Integer.parseInt(range.group(1));
            IntStream.rangeClosed(first, range.group(2) == null ? first : Integer.parseInt(range.group(2)))
                    .forEach(cpus::add);
        }
        return cpus;
    }

    /** How many this process may keep busy: a container's quota can be lower than what it sees. */
    public int count() {
        return Math.min(threadsByCore.size(), Runtime.getRuntime().availableProcessors());
    }

    /**
     * The processors of the given slots, or none if that is all of them. The cores are dealt out among the node's
     * {@code slots}. If there are too few for that, the kernel spreads the ranks better than a fixed choice would.
     */
    public List<Integer> forSlots(List<Integer> indexes, int slots) {
        int cores = threadsByCore.size();
        if (slots > cores) return List.of();
        Set<Integer> chosen = new TreeSet<>();
        for (int index : indexes)
            IntStream.range(index * cores / slots, (index + 1) * cores / slots).forEach(chosen::add);

        if (chosen.isEmpty() || chosen.size() == cores) return List.of();
        return chosen.stream()
                .flatMap(core -> threadsByCore.get(core % cores).stream())
                .toList();
    }
}
