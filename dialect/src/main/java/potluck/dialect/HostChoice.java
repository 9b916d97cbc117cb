package potluck.dialect;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import potluck.platform.Beneath;
import potluck.platform.Causes;

/** The nodes that a step's {@code mpirun} names, on its command line or in a hostfile. Its methods throw {@link BadOption}. */
final class HostChoice {
    private static final Pattern ENTRY =
            Pattern.compile("([^\\s:]+)(?:(?::|\\s+(?:slots|cpu|count)=)(\\d{1,6}))?(\\s.*)?");
    private static final String REMEDY = "leave the choice out, or make it with srun's -w, -N and --ntasks-per-node";

    // The ranks of each.
    private final Map<String, Integer> hosts = new LinkedHashMap<>();
    private final JobShape job;
    private final boolean isFile;
    private boolean statesCounts;

    private HostChoice(List<String> entries, JobShape job, boolean isFile) {
        this.job = job;
        this.isFile = isFile;
        for (String text : entries) {
            Matcher entry = ENTRY.matcher(text);
            if (!entry.matches())
                throw BadOption.wrong("'" + text + "' names no node", "write it as NODE or NODE:RANKS");
            String name = entry.group(1).matches("localhost|127\\.0\\.0\\.1")
                    ? job.names().get(0)
                    : entry.group(1);
            statesCounts |= entry.group(2) != null || hosts.containsKey(name);
            hosts.merge(name, entry.group(2) == null ? 1 : Integer.parseInt(entry.group(2)), Integer::sum);
        }
        if (hosts.isEmpty()) throw BadOption.wrong("the list of hosts is empty", REMEDY);
    }

    static HostChoice ofList(String list, JobShape job) {
        return new HostChoice(SlurmQuery.items(list), job, false);
    }

    static HostChoice ofFile(Path file, JobShape job) {
        try (InputStream in = Beneath.read(job.within(), file)) {
            List<String> entries = new String(in.readAllBytes(), java.nio.charset.StandardCharsets.UTF_8)
                    .lines()
                    .map(line -> line.replaceFirst("#.*", "").strip())
                    .filter(line -> !line.isEmpty())
                    .toList();
            return new HostChoice(entries, job, true);
        } catch (IOException e) {
            throw BadOption.wrong("cannot read the hostfile: " + Causes.of(e), REMEDY);
        }
    }

    /** {@code ranks} is the value of -n. Gives what that is to be. */
    @Nullable
    String applyTo(Translation result, @Nullable String ranks) {
        List<String> names = List.copyOf(hosts.keySet());
        List<Integer> counts = List.copyOf(hosts.values());
        // A script makes such a file from `srun hostname`, in any order, and a node may have another name than its
        // machine.
        if (isFile && names.size() == job.nodes() && (!statesCounts || isLikeTheJob(counts))) return ranks;
        if (!job.names().containsAll(names))
            throw BadOption.unmet(
                    "it names " + String.join(",", names) + ", and the job has " + String.join(",", job.names()),
                    "name only nodes of $SLURM_JOB_NODELIST");
        if (!isFile && !job.names().stream().filter(names::contains).toList().equals(names))
            throw BadOption.unmet(
                    "ranks are numbered in the order of the job's nodes, which is " + String.join(",", job.names()),
                    "name them in that order");
        int all = counts.stream().mapToInt(count -> count).sum();
        int wanted = ranks == null ? all : Integer.parseInt(ranks);
        boolean isEven = counts.stream().distinct().count() == 1;
        if (!isEven && !counts.equals(names.stream().map(job.ranksOn()::get).toList()))
            throw BadOption.unmet("a step cannot have numbers of ranks that differ from node to node", REMEDY);
        List<String> used = statesCounts ? names : names.subList(0, Math.min(names.size(), wanted));
        result.set("--on", "--on", String.join(",", used));
        if (!statesCounts || (isEven && wanted >= all)) result.set("--nodes", "--nodes", Integer.toString(used.size()));
        else if (isEven)
            result.setIfUnset(
                    "--ranks-per-node", "--ranks-per-node", counts.get(0).toString());
        return Integer.toString(wanted);
    }

    private boolean isLikeTheJob(List<Integer> counts) {
        return counts.stream()
                .sorted()
                .toList()
                .equals(job.ranksOn().values().stream().sorted().toList());
    }
}
