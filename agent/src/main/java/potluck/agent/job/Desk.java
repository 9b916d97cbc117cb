package potluck.agent.job;

import potluck.agent.jobnet.NetworkPlanner;
import potluck.agent.jobnet.PortLeases;
import potluck.agent.process.Cells;
import potluck.agent.recruit.Recruiter;
import potluck.agent.reservation.ReservationLoop;
import potluck.agent.reservation.SlotGrants;
import potluck.mesh.identity.PolicyStore;
import potluck.mesh.membership.Roster;
import potluck.mesh.network.PeerStreams;
import potluck.platform.host.Cores;
import potluck.platform.state.Home;
import potluck.share.Share;

/** What this node has for running its own jobs. */
public record Desk(
        Home home,
        Roster roster,
        PolicyStore policy,
        ReservationLoop loop,
        SlotGrants tenancies,
        NetworkPlanner planner,
        Share share,
        boolean hasShareDirectory,
        PeerStreams links,
        Cells cells,
        Cores cores,
        PortLeases ports,
        Recruiter recruiter) {}
