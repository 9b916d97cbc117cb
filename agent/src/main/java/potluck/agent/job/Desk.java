package potluck.agent.job;

import potluck.agent.api.Home;
import potluck.agent.host.Cores;
import potluck.agent.identity.PolicyStore;
import potluck.agent.membership.Roster;
import potluck.agent.paths.NetworkPlanner;
import potluck.agent.paths.PortLeases;
import potluck.agent.process.Cells;
import potluck.agent.recruit.Recruiter;
import potluck.agent.reservation.ReservationLoop;
import potluck.agent.reservation.Tenancies;
import potluck.share.Share;

/** What this node has for running its own jobs. */
public record Desk(
        Home home,
        Roster roster,
        PolicyStore policy,
        ReservationLoop loop,
        Tenancies tenancies,
        NetworkPlanner planner,
        Share share,
        boolean hasShareDirectory,
        WorkerLinks links,
        Cells cells,
        Cores cores,
        PortLeases ports,
        Recruiter recruiter) {}
