package potluck.recruit;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.Quantities;
import potluck.mesh.membership.NodeInfo;
import potluck.platform.settings.SettingsFile;
import potluck.platform.state.Home;
import potluck.protocol.local.RecruitOrder;
import potluck.protocol.local.Tenure;

/** The script of a submission's jobs, with its data. The batch system shows it to others, so it holds no secret. */
final class RecruitScript {
    private RecruitScript() {}

    /** Fails on a bad node option. */
    static String of(RecruitOrder order, Path directory, List<String> tags) throws IOException {
        return Files.readString(Home.installation().resolve("libexec/recruit")) + data(order, directory, tags);
    }

    /** Comments to the shell, which the script reads from its own file. A batch system carries nothing else so surely. */
    static String data(RecruitOrder order, Path directory, List<String> tags) {
        Tenure tenure = order.tenure();
        return lines("system", order.system())
                + lines("drop", Slurm.dropPrefix(directory))
                + lines("setting", settings(order, tags))
                + lines("limit", "--idle-limit=" + Quantities.format(Duration.ofMillis(tenure.idleMillis())))
                + lines("limit", "--lifetime=" + Quantities.format(Duration.ofMillis(tenure.lifetimeMillis())))
                + lines("limit", tenure.needsOwner() ? "--needs-owner" : "");
    }

    private static String lines(String key, String text) {
        return text.lines().map(line -> "#data " + key + " " + line + "\n").collect(Collectors.joining());
    }

    static String settings(RecruitOrder order, List<String> tags) {
        Map<String, List<String>> options = new LinkedHashMap<>();
        // The batch system keeps a job apart from the machine's other users.
        options.put("sandbox", List.of("false"));
        options.put(
                "tag", Stream.concat(Stream.of(order.system()), tags.stream()).toList());
        boolean hasChosen = false;
        for (String option : order.nodeOptions()) {
            String[] parts = option.split("=", 2);
            String key = parts[0].strip().replaceFirst("^--", "");
            if (parts.length < 2 || parts[1].isBlank())
                throw bad("'" + option + "' is not KEY=VALUE", "write it like this: --node-option tag=big");
            if (key.matches("name|slots"))
                throw bad("a recruit's name and slots come from its batch job", "leave that option out");
            hasChosen |= key.equals("sandbox");
            if (!key.matches("tag|peer")) options.put(key, List.of());
            add(options, key, parts[1].strip());
        }
        // A job there can reach all that the owner's account can, such as its home and its keys.
        if (!hasChosen) add(options, "tag", NodeInfo.STAFF_ONLY);
        return SettingsFile.textOf(options);
    }

    private static void add(Map<String, List<String>> options, String key, String value) {
        options.put(
                key,
                Stream.concat(options.getOrDefault(key, List.of()).stream(), Stream.of(value))
                        .toList());
    }

    private static FailureException bad(String cause, String remedy) {
        return Failure.usage("bad value for --node-option", cause, remedy).exception();
    }
}
