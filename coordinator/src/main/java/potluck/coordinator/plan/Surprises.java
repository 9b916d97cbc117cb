package potluck.coordinator.plan;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import potluck.coordinator.software.JobSoftware;
import potluck.mesh.membership.NodeInfo;
import potluck.mpi.InterfaceSettings;
import potluck.mpi.Program;
import potluck.platform.RawPaths;
import potluck.protocol.spec.JobSpec;

/** What a job will do otherwise than its user may think, since it does not run on one machine under one {@code mpiexec}. */
public final class Surprises {

    private Surprises() {}

    /** Each is a line for stderr, with what to do about it. */
    public static List<String> of(Submission submission, Layout layout) {
        List<String> lines = new ArrayList<>();
        JobSpec spec = submission.request().spec();
        if (layout.workers().isEmpty()) return lines;
        List<NodeInfo> onCopies = layout.workerHosts().stream()
                .map(Host::runner)
                .filter(node -> !submission.showsFiles(node))
                .toList();
        if (!spec.files().isCopies()) lines.addAll(withoutFiles(onCopies));
        lines.addAll(withoutSoftware(submission, layout));
        withheldVariables(submission).ifPresent(lines::add);
        List<String> overruled = InterfaceSettings.atOddsWith(layout.launch(), submission.mpiSettings());
        if (submission.launcher().isPresent() && !overruled.isEmpty())
            lines.add(
                    "ignoring " + String.join(" and ", overruled)
                            + ", since the job uses the network on which its nodes reach each other; to choose among networks, start the agents with --mpi-network");
        if (layout.hosts().size() > 1
                && !onCopies.isEmpty()
                && submission.inspection().writesWithMpiIo()) {
            lines.add(
                    "warning: the program can write files with MPI-IO, but nodes have their own copies of the directory,"
                            + " so a file that several nodes write together comes out wrong; if it does that, run it without --copy, on nodes that can mount your files");
        }
        return lines;
    }

    /** Those that the command, its program or its script mentions, and so may well read. */
    private static Optional<String> withheldVariables(Submission submission) {
        List<String> mentioned = submission.environment().withheld();
        if (mentioned.isEmpty()) return Optional.empty();
        return Optional.of("warning: ranks on other nodes do not get " + String.join(", ", mentioned)
                + ", which may be secret; if they need that, add --env " + String.join(" --env ", mentioned));
    }

    private static List<String> withoutFiles(List<NodeInfo> nodes) {
        Map<String, List<String>> namesByReason = nodes.stream()
                .collect(Collectors.groupingBy(
                        node -> node.workspaceObstacle().orElseThrow(),
                        TreeMap::new,
                        Collectors.mapping(NodeInfo::name, Collectors.toList())));
        return namesByReason.entrySet().stream()
                .map(each -> "warning: " + String.join(", ", each.getValue())
                        + " cannot show this machine's files, since " + each.getKey()
                        + ". Ranks there find only copies of what the command and --input name, and what they write comes back at the end; to do without, add --exclude "
                        + String.join(",", each.getValue()))
                .toList();
    }

    private static List<String> withoutSoftware(Submission submission, Layout layout) {
        if (!submission.software().isNeeded() || submission.request().role() == JobRequest.Role.SLOTS) return List.of();
        Map<String, List<String>> nodesByReason = new TreeMap<>();
        for (Host host : layout.remoteHosts())
            JobSoftware.obstacle(submission.request().spec(), layout.self(), host.runner())
                    .ifPresent(reason -> nodesByReason
                            .computeIfAbsent(reason, key -> new ArrayList<>())
                            .add(host.runner().name()));
        Path interpreter = submission.inspection().program().interpreter();
        String difference = interpreter != null && Program.hasModules(interpreter)
                ? "its own " + submission.interpreter().orElseThrow() + ", not " + RawPaths.text(interpreter)
                        + ", so the version and packages may differ"
                : "its own programs and data, and get only a copy of the job's program and libraries";
        return nodesByReason.entrySet().stream()
                .map(each -> "warning: " + String.join(", ", each.getValue())
                        + " cannot run this machine's software, since " + each.getKey() + ". Ranks there use "
                        + difference + "; to do without, add --exclude " + String.join(",", each.getValue()))
                .toList();
    }
}
