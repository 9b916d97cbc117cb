package potluck.agent.doctor;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import potluck.core.Failure;
import potluck.protocol.local.Finding;

/** What a finding is about. The order is that of a report: causes before symptoms. */
enum Check {
    JAVA,
    MPI,
    SETTINGS,
    INVITE,
    POOL,
    VERSIONS,
    SANDBOX,
    FUSE,
    GPU,
    DISK,
    WSL,
    PATHS,
    NAT,
    OVERLAY,
    REACHABILITY,
    PACKET_SIZE,
    SHARE,
    ERROR_COUNTERS,
    LINK_RATE,
    BANDWIDTH,
    SPEED;

    String label() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    Finding ok(String what) {
        return new Finding(label(), "ok", List.of(), what, "");
    }

    Finding warning(List<String> nodes, String problem, String remedy) {
        return new Finding(label(), "warning", nodes, problem, remedy);
    }

    Finding error(List<String> nodes, String problem, String remedy) {
        return new Finding(label(), "error", nodes, problem, remedy);
    }

    Finding error(String node, Failure failure) {
        return error(List.of(node), failure.problem() + ": " + failure.cause(), failure.remedy());
    }

    /** {@code problems}, or else one finding that all is well. */
    List<Finding> orOk(List<Finding> problems, String what) {
        return problems.isEmpty() ? List.of(ok(what)) : problems;
    }

    static List<Finding> inOrder(List<Finding> findings) {
        return Arrays.stream(values())
                .flatMap(check ->
                        findings.stream().filter(finding -> finding.check().equals(check.label())))
                .toList();
    }
}
