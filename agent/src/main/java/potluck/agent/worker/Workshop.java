package potluck.agent.worker;

import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import potluck.agent.host.Cores;
import potluck.agent.membership.Roster;
import potluck.agent.paths.PortLeases;
import potluck.agent.process.Cells;
import potluck.agent.process.Sandbox;
import potluck.agent.reservation.Tenancies;
import potluck.share.Share;

/** What this node has for running other people's jobs. {@code sandbox} is null with {@code --no-sandbox} or no slots. {@code stopping} gives the reason once the agent stops. */
public record Workshop(
        Roster roster,
        Tenancies tenancies,
        Cells cells,
        Cores cores,
        PortLeases ports,
        Share share,
        Staging staging,
        @Nullable Sandbox sandbox,
        Allowance allowance,
        GuestBook guests,
        Future<String> stopping) {}
