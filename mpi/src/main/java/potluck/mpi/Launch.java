package potluck.mpi;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import potluck.node.process.JobProcesses;
import potluck.platform.host.Nic;
import potluck.platform.settings.PortRange;

/**
 * What a launcher needs to know of one attempt.
 *
 * @param hosts in the order of their ranks
 * @param origin the submitter's machine, where the launcher runs; it has no ranks if it is not among the hosts
 * @param fabric whether all hosts are on one InfiniBand or RoCE fabric, which MPI should use
 * @param extraArguments those of {@code --mpiexec-arg}
 * @param programs how many ranks each has, if there are several
 * @param spawns whether the ranks may start more processes
 */
public record Launch(
        List<Site> hosts,
        Site origin,
        boolean fabric,
        List<String> extraArguments,
        List<Integer> programs,
        boolean spawns) {
    public Launch(List<Site> hosts, Site origin, boolean fabric, List<String> extraArguments) {
        this(hosts, origin, fabric, extraArguments, List.of(), false);
    }

    /**
     * One machine of the job.
     *
     * @param nic the interface that was tested to reach the others
     * @param rdmaPort the adapter to use if the job has a fabric
     * @param ports the only ports that the job may listen on there
     * @param spare slots for processes that ranks spawn
     * @param crowded whether waiting ranks should give up their cores, since other ranks or the agent need them
     */
    public record Site(
            Nic nic,
            @Nullable String rdmaPort,
            @Nullable PortRange ports,
            int firstRank,
            int ranks,
            int spare,
            boolean crowded) {
        int slots() {
            return ranks + spare;
        }

        public String address() {
            return nic.address();
        }

        /** That network is the job's alone, so any port will do. Its agent carries every message, and needs a core for that. */
        public Site onOverlay() {
            return new Site(nic, rdmaPort, null, firstRank, ranks, spare, true);
        }

        Optional<PortRange> rankPorts() {
            return Optional.ofNullable(ports).map(PortRange::forRanks);
        }
    }

    public int ranks() {
        return hosts.stream().mapToInt(Site::ranks).sum();
    }

    /** The end of a launcher's command: each program's wrapper, with its number of ranks. */
    List<String> programWords(List<String> flags) {
        List<String> words = new ArrayList<>();
        for (int count : programs.isEmpty() ? List.of(ranks()) : programs) {
            if (!words.isEmpty()) words.add(":");
            words.addAll(flags);
            words.addAll(List.of("-n", Integer.toString(count)));
            words.addAll(JobProcesses.RANK_COMMAND);
        }
        return words;
    }

    boolean isOnOneHost() {
        return hosts.size() == 1;
    }

    boolean staysAtOrigin() {
        return isOnOneHost() && hosts.get(0).address().equals(origin.address());
    }
}
