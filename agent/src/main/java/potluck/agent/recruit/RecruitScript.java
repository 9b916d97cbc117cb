package potluck.agent.recruit;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.Quantities;
import potluck.core.Text;
import potluck.platform.settings.SettingsFile;
import potluck.platform.state.Home;
import potluck.protocol.local.RecruitOrder;
import potluck.protocol.local.Tenure;

/** Writes the script of a submission's jobs. The batch system shows it to others, so it holds no secret. */
final class RecruitScript {
    private RecruitScript() {}

    /** Fails on a bad node option. */
    static String of(RecruitOrder order, Path directory, List<String> tags) throws IOException {
        Tenure tenure = order.tenure();
        List<String> limits = new ArrayList<>(List.of(
                "--idle-limit=" + Quantities.format(Duration.ofMillis(tenure.idleMillis())),
                "--lifetime=" + Quantities.format(Duration.ofMillis(tenure.lifetimeMillis()))));
        if (tenure.needsOwner()) limits.add("--needs-owner");
        return "#!/bin/bash\n"
                + "system=" + order.system() + "\n"
                + "drop=" + Text.shellWord(Slurm.dropPrefix(directory)) + "\n"
                + "settings=" + Text.shellWord(settings(order, tags)) + "\n"
                + "limits=(" + Text.shellWords(limits) + ")\n"
                + Files.readString(Home.installation().resolve("libexec/recruit"));
    }

    static String settings(RecruitOrder order, List<String> tags) {
        Map<String, List<String>> options = new LinkedHashMap<>();
        // The batch system keeps a job apart from the machine's other users.
        options.put("sandbox", List.of("false"));
        options.put(
                "tag", Stream.concat(Stream.of(order.system()), tags.stream()).toList());
        for (String option : order.nodeOptions()) {
            String[] parts = option.split("=", 2);
            String key = parts[0].strip().replaceFirst("^--", "");
            if (parts.length < 2 || parts[1].isBlank())
                throw bad("'" + option + "' is not KEY=VALUE", "write it like this: --node-option tag=big");
            if (key.matches("name|slots"))
                throw bad("a recruit's name and slots come from its batch job", "leave that option out");
            List<String> before = key.matches("tag|peer") ? options.getOrDefault(key, List.of()) : List.of();
            options.put(
                    key,
                    Stream.concat(before.stream(), Stream.of(parts[1].strip())).toList());
        }
        return SettingsFile.textOf(options);
    }

    private static FailureException bad(String cause, String remedy) {
        return Failure.usage("bad value for --node-option", cause, remedy).exception();
    }
}
