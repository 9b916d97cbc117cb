package potluck.node.process;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import potluck.platform.RawPaths;
import potluck.platform.host.SystemFiles;
import potluck.protocol.local.AllocationVariables;
import potluck.protocol.process.ProcessSpec;

/** Makes the names of a job's nodes lead to their addresses on its network, whatever this machine's resolver says. */
public final class JobHosts {
    /** In a step's directory. A sandbox has it in place of the machine's. */
    static final String HOSTS = "hosts";

    private JobHosts() {}

    /** For a step in a sandbox. */
    public static void writeHosts(Path directory, Map<String, String> addresses) throws IOException {
        if (!addresses.isEmpty() && Files.notExists(directory.resolve(HOSTS)))
            Files.writeString(directory.resolve(HOSTS), hosts(addresses, SystemFiles.read("/etc/hosts")), ISO_8859_1);
    }

    /** The machine's own lines lose those names, since a resolver may give every address that it finds. */
    static String hosts(Map<String, String> addresses, String ofMachine) {
        Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        names.addAll(addresses.keySet());
        Stream<String> others = ofMachine
                .lines()
                .map(line -> Stream.of(line.replaceFirst("#.*", "").strip().split("\\s+"))
                        .filter(word -> !names.contains(word))
                        .toList())
                .filter(words -> words.size() > 1)
                .map(words -> String.join(" ", words));
        return Stream.concat(addresses.entrySet().stream().map(each -> each.getValue() + " " + each.getKey()), others)
                .collect(Collectors.joining("\n", "", "\n"));
    }

    /** For ranks with no sandbox, which preload {@code native/preload/names.c}. A namespace of their own would change whose files seem to be whose. */
    public static List<Supervisors.RankGroup> preloaded(
            List<Supervisors.RankGroup> ranks, Path directory, Map<String, String> addresses) throws IOException {
        if (addresses.isEmpty()) return ranks;
        // LD_PRELOAD cannot hold a space or a colon, which the path of the installation may have.
        Path link = directory.resolve(AllocationVariables.NAMES_LIBRARY);
        if (!Files.isSymbolicLink(link))
            Files.createSymbolicLink(
                    link, NativeProgram.installedFile().resolveSibling(AllocationVariables.NAMES_LIBRARY));
        List<ProcessSpec.Variable> variables = ProcessSpec.Variable.preloading(
                RawPaths.text(link),
                ProcessSpec.Variable.set(
                        "POTLUCK_ADDRESSES",
                        addresses.entrySet().stream()
                                .map(each -> each.getKey() + "=" + each.getValue())
                                .collect(Collectors.joining(" "))));
        return ranks.stream().map(group -> group.with(variables)).toList();
    }
}
