package potluck.coordinator.steps;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import potluck.coordinator.plan.Host;
import potluck.coordinator.plan.JobFiles;
import potluck.coordinator.plan.JobRequest;
import potluck.node.process.Sandbox;
import potluck.platform.RawPaths;
import potluck.platform.state.Home;
import potluck.protocol.local.AllocationVariables;
import potluck.protocol.process.ProcessSpec;

/** What leads a script's calls of a launcher to its allocation. Its steps' ranks get none of this. */
final class ScriptVariables {
    private ScriptVariables() {}

    static List<ProcessSpec.Variable> of(JobRequest request, List<Host> hosts, Path directory) throws IOException {
        Path libexec = Home.installation().resolve("libexec");
        Path library = libexec.resolve(AllocationVariables.LIBRARY);
        // LD_PRELOAD cannot hold a space or a colon.
        if (library.toString().matches("(?s).*[\\s:].*"))
            library = Files.createSymbolicLink(directory.resolve(AllocationVariables.LIBRARY), library);
        List<ProcessSpec.Variable> variables = new ArrayList<>(leadingTo(directory, library, hosts));
        if (isLoginBash(request)) {
            variables.add(ProcessSpec.Variable.set(
                    "POTLUCK_BASH_ENV", request.origin().environment().getOrDefault("BASH_ENV", "")));
            variables.add(ProcessSpec.Variable.set("BASH_ENV", RawPaths.text(libexec.resolve("after-login"))));
        }
        return variables;
    }

    /** For a script in a worker's sandbox. */
    static List<ProcessSpec.Variable> onWorker(List<Host> hosts) {
        return leadingTo(
                Path.of(Sandbox.JOB_DIRECTORY, AllocationVariables.ON_WORKER),
                Path.of(Sandbox.ROOT, JobFiles.PROGRAM, AllocationVariables.LIBRARY),
                hosts);
    }

    private static List<ProcessSpec.Variable> leadingTo(Path directory, Path library, List<Host> hosts) {
        return ProcessSpec.Variable.preloading(
                RawPaths.text(library),
                ProcessSpec.Variable.set(AllocationVariables.DIRECTORY, RawPaths.text(directory)),
                ProcessSpec.Variable.set(
                        "POTLUCK_SIZE",
                        Integer.toString(hosts.stream().mapToInt(Host::ranks).sum())),
                new ProcessSpec.Variable(ProcessSpec.Edit.UNSET, "POTLUCK_RANK", ""),
                prepend("PATH", RawPaths.text(directory.resolve(AllocationVariables.BIN))));
    }

    private static ProcessSpec.Variable prepend(String name, String value) {
        return new ProcessSpec.Variable(ProcessSpec.Edit.PREPEND, name, value);
    }

    private static boolean isLoginBash(JobRequest request) {
        List<String> command = request.command();
        return request.script() != null
                && command.get(0).endsWith("bash")
                && command.get(1).matches("--login|-\\w*l\\w*");
    }
}
