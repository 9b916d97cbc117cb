package potluck.agent.mpi;

import java.util.List;
import potluck.agent.process.Cell;

/** Starts a program that uses no MPI, with nothing but the shell. No runtime travels, and no port is opened. */
final class DirectLauncher extends Launcher {
    @Override
    public List<String> command(Launch launch, String hostfile, String stub) {
        StringBuilder script = new StringBuilder();
        for (Launch.Site host : launch.hosts()) {
            String ranks =
                    "i=0; while [ $i -lt %d ]; do POTLUCK_RANK=$((%d + i)) POTLUCK_PLACE=$i %s & i=$((i + 1)); done; wait"
                            .formatted(host.ranks(), host.firstRank(), Shell.words(Cell.RANK_COMMAND));
            boolean here = host.address().equals(launch.origin().address());
            script.append(here ? "(" + ranks + ")" : Shell.words(List.of(stub, host.address(), ranks)))
                    .append(" &\n");
        }
        return List.of("/bin/sh", "-c", script + "wait");
    }

    @Override
    public String remoteCommand(String line, String runDaemon, String stub) {
        return line;
    }
}
