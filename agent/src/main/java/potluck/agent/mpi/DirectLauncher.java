package potluck.agent.mpi;

import java.util.List;
import potluck.agent.process.Cell;

/** Starts a program that uses no MPI, with nothing but the shell. No runtime travels, and no port is opened. */
final class DirectLauncher extends Launcher {
    // A plain wait would succeed whatever became of them.
    private static final String WAIT_FOR_ALL = "s=0; for i in $p; do wait $i || s=$?; done; exit $s";

    @Override
    public List<String> command(Launch launch, String hostfile, String stub) {
        StringBuilder script = new StringBuilder();
        for (Launch.Site host : launch.hosts()) {
            String ranks =
                    "i=0; while [ $i -lt %d ]; do POTLUCK_RANK=$((%d + i)) POTLUCK_PLACE=$i %s & p=\"$p $!\"; i=$((i + 1)); done; %s"
                            .formatted(host.ranks(), host.firstRank(), Shell.words(Cell.RANK_COMMAND), WAIT_FOR_ALL);
            boolean here = host.address().equals(launch.origin().address());
            script.append(here ? "(" + ranks + ")" : Shell.words(List.of(stub, host.address(), ranks)))
                    .append(" & p=\"$p $!\"; ");
        }
        return List.of("/bin/sh", "-c", script + WAIT_FOR_ALL);
    }

    @Override
    public String remoteCommand(String line, String runDaemon, String stub) {
        return line;
    }
}
