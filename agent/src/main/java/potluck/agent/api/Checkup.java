package potluck.agent.api;

import org.jspecify.annotations.Nullable;
import potluck.agent.doctor.LoneChecks;

/** Runs {@code doctor}: through the agent if there is one, and otherwise on this machine alone. */
public final class Checkup {
    private Checkup() {}

    public static DoctorReport run(Home home, Request.Examine request, @Nullable String invite) {
        AgentClient agent = new AgentClient(home);
        if (!agent.isRunning()) {
            LoneChecks lone = new LoneChecks(home);
            return new DoctorReport(lone.withInvite(lone.ofMachine(request), invite), null, System.currentTimeMillis());
        }
        DoctorReport report = agent.call(request, DoctorReport.class);
        if (invite == null) return report;
        return new DoctorReport(
                new LoneChecks(home).withInvite(report.findings(), invite), report.bandwidth(), report.at());
    }
}
