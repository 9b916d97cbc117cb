package potluck.agent.doctor;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import potluck.core.Failure;
import potluck.core.Text;
import potluck.mesh.membership.NodeInfo;
import potluck.mpi.Installation;
import potluck.protocol.local.Finding;
import potluck.protocol.local.NodeSummary;

/** Judges what nodes say of their own machines. The maps are by the node's name. */
final class MachineChecks {
    private static final long FULL_BYTES = 20_000_000;
    /** The largest MPI runtimes take 100 MB, and a job needs room besides. */
    private static final long LOW_BYTES = 250_000_000;
    /** A sound link has a stray error now and then, as when its cable is plugged in. */
    private static final long PACKETS_PER_ERROR = 100_000;

    private MachineChecks() {}

    static List<Finding> all(Map<String, SelfReport> reports, List<String> unconfined) {
        return Stream.of(List.of(java(reports)), sandbox(reports, unconfined), disk(reports), errorCounters(reports))
                .flatMap(List::stream)
                .toList();
    }

    /** An agent that answers has a Java that will do. */
    private static Finding java(Map<String, SelfReport> reports) {
        return Check.JAVA.ok("Java "
                + reports.values().stream()
                        .map(SelfReport::java)
                        .distinct()
                        .sorted()
                        .collect(Collectors.joining(", ")));
    }

    static Finding mpi(String node, List<Installation> found) {
        if (!found.isEmpty())
            return Check.MPI.ok(found.stream().map(Installation::describe).collect(Collectors.joining(", ")));
        return Check.MPI.warning(
                List.of(node),
                "there is no MPI in PATH on " + node + "; it needs one only to submit MPI jobs, not to lend slots",
                "install one (sudo apt install libopenmpi-dev openmpi-bin), or add the bin directory of yours to PATH");
    }

    /** {@code unconfined} are the nodes that lend slots without a sandbox. */
    static List<Finding> sandbox(Map<String, SelfReport> reports, List<String> unconfined) {
        List<Finding> findings = new ArrayList<>();
        reports.forEach((node, report) -> {
            Failure problem = report.sandboxProblem();
            if (problem != null) {
                findings.add(Check.SANDBOX.error(
                        List.of(node),
                        node + " can make no sandbox, so it lends no slots: " + problem.cause(),
                        "on " + node + ", " + problem.remedy()));
            } else if (unconfined.contains(node)) {
                findings.add(Check.SANDBOX.warning(
                        List.of(node),
                        node + " runs jobs without a sandbox, so they can read and change its volunteer's files",
                        "unless that is meant, set `sandbox = true` in its settings file and restart its agent"));
            } else if (report.exposesSockets()) {
                findings.add(Check.SANDBOX.warning(
                        List.of(node),
                        "jobs on " + node + " can connect to its abstract sockets, such as that of an X server",
                        "closing them takes Linux 6.12 or later with Landlock enabled"));
            }
        });
        return Check.SANDBOX.orOk(findings, "jobs are confined wherever slots are lent");
    }

    static List<Finding> fuse(List<NodeInfo> nodes) {
        List<Finding> findings = nodes.stream()
                .filter(node -> node.slots() > 0)
                .flatMap(node -> node.mountProblem().stream()
                        .map(problem -> Check.FUSE.warning(
                                List.of(node.name()),
                                node.name()
                                        + " takes only jobs with --copy, and runs its own interpreters in place of the submitter's, since "
                                        + problem.cause(),
                                "on " + node.name() + ", " + problem.remedy())))
                .toList();
        return Check.FUSE.orOk(findings, "the submitter's files and software can be mounted wherever slots are lent");
    }

    /** Nothing for a pool that has none. */
    static List<Finding> gpus(List<NodeInfo> nodes) {
        List<Finding> findings = new ArrayList<>();
        for (NodeInfo node : nodes) {
            NodeInfo.GpuFacts gpus = node.gpus();
            for (Failure problem : gpus.problems())
                findings.add(Check.GPU.warning(
                        List.of(node.name()),
                        "on " + node.name() + ", " + problem.problem() + ": " + problem.cause(),
                        "on " + node.name() + ", " + problem.remedy()));
            if (gpus.own() > 0)
                findings.add(Check.GPU.ok(node.name() + " has " + Text.count(gpus.own(), "GPU") + " with the driver "
                        + gpus.driver() + ", and lends "
                        + (gpus.lent().isEmpty() ? "none" : NodeSummary.describeGpus(gpus.lent()))));
        }
        return findings;
    }

    static List<Finding> disk(Map<String, SelfReport> reports) {
        List<Finding> findings = new ArrayList<>();
        reports.forEach((node, report) -> {
            long free = report.freeBytes();
            if (free < 0 || free >= LOW_BYTES) return;
            String problem = node + " has only " + Text.size(free) + " free for the files of jobs";
            String remedy = "on " + node + ", free some space on the disk that holds potluck's cache";
            findings.add(
                    free < FULL_BYTES
                            ? Check.DISK.error(List.of(node), problem, remedy)
                            : Check.DISK.warning(List.of(node), problem, remedy));
        });
        return Check.DISK.orOk(findings, "there is room for the files of jobs");
    }

    static List<Finding> errorCounters(Map<String, SelfReport> reports) {
        List<Finding> findings = new ArrayList<>();
        reports.forEach((node, report) -> {
            for (SelfReport.Counters device : report.counters()) {
                if (device.errors().values().stream().noneMatch(count -> count > device.packets() / PACKETS_PER_ERROR))
                    continue;
                findings.add(
                        Check.ERROR_COUNTERS.warning(
                                List.of(node),
                                device.device() + " on " + node + " has counted errors: "
                                        + device.errors().entrySet().stream()
                                                .map(counter -> counter.getKey() + " " + counter.getValue())
                                                .collect(Collectors.joining(", ")),
                                "if the counts grow from one run to the next, reseat or replace its cable, or try another port of the switch"));
            }
        });
        return Check.ERROR_COUNTERS.orOk(findings, "no network device counts errors to speak of");
    }
}
