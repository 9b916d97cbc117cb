package potluck.agent.worker;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import potluck.agent.mpi.Libraries;
import potluck.agent.mpi.Python;
import potluck.agent.process.Cell;
import potluck.agent.process.Sandbox;
import potluck.agent.process.Supervised;
import potluck.core.Failure;
import potluck.mesh.membership.NodeInfo;
import potluck.platform.host.Commands;
import potluck.share.ReceivedJob;

/** Where and how one job of another node runs here: its files, its sandbox, its priority and its environment. */
final class WorkerLauncher {
    private static final String NICENESS = "15";

    private final Workshop workshop;
    private final Order order;
    private final ReceivedJob files;

    WorkerLauncher(Workshop workshop, Order order, ReceivedJob files) {
        this.workshop = workshop;
        this.order = order;
        this.files = files;
    }

    /** Fails if the job needs an interpreter that this node lacks. */
    static void checkInterpreter(Order order, boolean sandboxed) {
        String name = order.interpreter();
        if (name == null) return;
        Path found = Commands.find(name, searchPath(sandboxed))
                .orElseThrow(() -> Failure.cannot(
                                "it has no " + name,
                                "interpreters do not travel with a job",
                                "install " + name + " there")
                        .exception());
        if (order.mpi4py() == null) return;
        Optional<String> own = Python.mpiModule(found, Map.of())
                .flatMap(module -> Libraries.of(module, "").mpiName());
        if (!own.equals(Optional.of(order.mpi4py()))) {
            throw Failure.cannot(
                            "its " + name + " has no fitting mpi4py",
                            own.map(library -> "its mpi4py is built for " + library + ", and the submitter's for "
                                            + order.mpi4py())
                                    .orElse("mpi4py is not installed for " + found),
                            "install the same mpi4py there (sudo apt install python3-mpi4py)")
                    .exception();
        }
    }

    private static String searchPath(boolean sandboxed) {
        return Arrays.stream(Commands.searchPath().split(":"))
                .filter(directory -> directory.startsWith("/") && (!sandboxed || Sandbox.shows(Path.of(directory))))
                .distinct()
                .collect(Collectors.joining(":"));
    }

    List<Path> scratch() {
        return List.of(files.workDir(), files.tempDir());
    }

    /** Starts {@code script} as a process of the job. */
    Supervised start(Cell cell, String script, List<String> prefix, List<Integer> slots, int port) throws IOException {
        List<Sandbox.Mount> mounts = new ArrayList<>(List.of(new Sandbox.Mount("work", files.workDir(), true)));
        order.bundles().forEach(bundle -> mounts.add(new Sandbox.Mount(bundle, files.root(bundle), false)));
        Sandbox sandbox = workshop.sandbox();
        Map<String, String> environment = new HashMap<>(
                Map.of("PATH", searchPath(sandbox != null), JobWire.PORT_VARIABLE, Integer.toString(port)));
        List<String> command = List.of("/bin/sh", "-c", script);
        String temp = "/tmp";
        if (sandbox == null) {
            for (Sandbox.Mount mount : mounts)
                Files.createSymbolicLink(cell.directory().resolve(mount.name()), mount.directory());
            // By a short path: MPI puts sockets there, whose names are limited.
            temp = Files.createSymbolicLink(cell.directory().resolve("tmp"), files.tempDir())
                    .toString();
            environment.put(JobWire.ROOT_VARIABLE, cell.directory().toString());
            command = renamed(command);
        } else {
            mounts.add(new Sandbox.Mount("cell", cell.directory(), false));
            environment.putAll(
                    Map.of(JobWire.ROOT_VARIABLE, Sandbox.ROOT, Cell.DIRECTORY_VARIABLE, Sandbox.ROOT + "/cell"));
            // In its own namespace the limit counts only the job's processes, so it stops a fork bomb at once.
            // bash has it under -u, and dash under -p.
            int tasks = workshop.allowance().taskLimit();
            String bounds = "ulimit -c 0; ulimit -u " + tasks + " 2>/dev/null || ulimit -p " + tasks + " || exit\n";
            command =
                    sandbox.wrap(List.of("/bin/sh", "-c", bounds + script), mounts, files.tempDir(), order.hostname());
        }
        environment.putAll(Map.of("HOME", temp, "TMPDIR", temp));
        NodeInfo self = workshop.roster().self();
        Optional<String> processors = order.ranks() > slots.size()
                ? Optional.empty()
                : workshop.cores().forSlots(slots, self.slots());
        return cell.start(
                Stream.of(prefix, List.of("nice", "-n", NICENESS), command)
                        .flatMap(List::stream)
                        .toList(),
                environment,
                processors,
                words -> {});
    }

    /** Without a sandbox, a namespace for the hostname alone can still tell two machines apart. */
    private List<String> renamed(List<String> command) {
        if (order.hostname().equals(workshop.roster().self().machine().hostname())) return command;
        List<String> unshare = List.of("unshare", "--user", "--map-current-user", "--keep-caps", "--uts");
        if (!Commands.run(
                        Stream.concat(unshare.stream(), Stream.of("hostname", order.hostname()))
                                .toList(),
                        Map.of())
                .succeeded()) return command;
        return Stream.of(unshare, List.of("/bin/sh", "-c", "hostname \"$0\" && exec \"$@\"", order.hostname()), command)
                .flatMap(List::stream)
                .toList();
    }
}
