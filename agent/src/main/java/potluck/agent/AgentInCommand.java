package potluck.agent;

import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import potluck.agent.doctor.LoneChecks;
import potluck.core.Failure;
import potluck.platform.state.Home;
import potluck.platform.time.Scheduler;
import potluck.protocol.local.DoctorReport;
import potluck.protocol.local.EmbeddedAgent;
import potluck.protocol.local.Request;
import potluck.protocol.local.StartRequest;
import potluck.protocol.local.Status;
import potluck.recruit.Leftovers;

/** What the commands run in their own process. */
public final class AgentInCommand implements EmbeddedAgent {
    @Override
    public void serve(Map<String, String> environment, StartRequest request, Consumer<Status> onReady) {
        AgentMain.serve(new Home(environment), request, onReady);
    }

    @Override
    public DoctorReport examine(
            Map<String, String> environment,
            Request.Examine request,
            @Nullable DoctorReport pool,
            @Nullable String invite) {
        try (Scheduler scheduler = Scheduler.ofThisMachine()) {
            LoneChecks lone = new LoneChecks(scheduler, new Home(environment));
            DoctorReport report =
                    pool != null ? pool : new DoctorReport(lone.ofMachine(request), null, scheduler.wallMillis());
            return new DoctorReport(lone.withInvite(report.findings(), invite), report.bandwidth(), report.at());
        }
    }

    @Override
    public Optional<Failure> removeRecruits(Map<String, String> environment) {
        return Leftovers.remove(new Home(environment));
    }
}
