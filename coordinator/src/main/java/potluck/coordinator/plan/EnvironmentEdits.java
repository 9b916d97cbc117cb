package potluck.coordinator.plan;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import potluck.protocol.job.JobCommand;
import potluck.protocol.job.Word;
import potluck.protocol.process.ProcessSpec;

/** Gathers the changes to the environment of a daemon or a rank, in order. */
final class EnvironmentEdits {
    private final List<JobCommand.Setting> settings = new ArrayList<>();

    EnvironmentEdits edit(ProcessSpec.Edit edit, String name, Word value) {
        settings.add(new JobCommand.Setting(edit, name, value));
        return this;
    }

    EnvironmentEdits set(String name, String value) {
        return edit(ProcessSpec.Edit.SET, name, Word.of(value));
    }

    EnvironmentEdits set(Map<String, String> variables) {
        variables.forEach(this::set);
        return this;
    }

    /** Sets each variable only if it has no value yet, as it has after an option of {@code mpiexec}. */
    EnvironmentEdits defaults(Map<String, String> variables) {
        variables.forEach((name, value) -> edit(ProcessSpec.Edit.DEFAULT, name, Word.of(value)));
        return this;
    }

    EnvironmentEdits unset(String... names) {
        for (String name : names) edit(ProcessSpec.Edit.UNSET, name, Word.of(""));
        return this;
    }

    List<JobCommand.Setting> list() {
        return List.copyOf(settings);
    }
}
