package potluck.agent.mpi;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import potluck.platform.host.Nic;
import potluck.platform.settings.PortRange;

/**
 * What a launcher needs to know of one attempt.
 *
 * @param hosts in the order of their ranks
 * @param origin the submitter's machine, where the launcher runs; it has no ranks if it is not among the hosts
 * @param fabric whether all hosts are on one InfiniBand or RoCE fabric, which MPI should use
 * @param extraArguments those of {@code --mpiexec-arg}
 */
public record Launch(List<Site> hosts, Site origin, boolean fabric, List<String> extraArguments) {
    /**
     * One machine of the job.
     *
     * @param nic the interface that was tested to reach the others
     * @param rdmaPort the adapter to use if the job has a fabric
     * @param ports the only ports that the job may listen on there
     * @param crowded whether ranks may outnumber its cores, so that waiting ones should yield
     */
    public record Site(
            Nic nic, @Nullable String rdmaPort, @Nullable PortRange ports, int firstRank, int ranks, boolean crowded) {
        public String address() {
            return nic.address();
        }

        /** For a network that is the job's alone. */
        public Site withAnyPorts() {
            return new Site(nic, rdmaPort, null, firstRank, ranks, crowded);
        }

        Optional<PortRange> rankPorts() {
            return Optional.ofNullable(ports).map(PortRange::forRanks);
        }
    }

    public int ranks() {
        return hosts.stream().mapToInt(Site::ranks).sum();
    }

    boolean isOnOneHost() {
        return hosts.size() == 1;
    }

    boolean staysAtOrigin() {
        return isOnOneHost() && hosts.get(0).address().equals(origin.address());
    }
}
