package potluck.agent.worker;

import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import potluck.agent.jobnet.PortLeases;
import potluck.agent.process.Cells;
import potluck.agent.process.Sandbox;
import potluck.agent.reservation.SlotGrants;
import potluck.mesh.membership.Roster;
import potluck.platform.host.Cores;
import potluck.share.Share;

/** What this node has for running other people's jobs. {@code sandbox} is null with {@code --no-sandbox} or no slots. {@code stopping} gives the reason once the agent stops. */
public record Workshop(
        Roster roster,
        SlotGrants tenancies,
        Cells cells,
        Cores cores,
        PortLeases ports,
        Share share,
        Staging staging,
        @Nullable Sandbox sandbox,
        ResourceLimiter allowance,
        GuestLog guests,
        Future<String> stopping) {}
