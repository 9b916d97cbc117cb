package potluck.coordinator.plan;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntSupplier;
import potluck.platform.host.Nic;
import potluck.protocol.job.Word;
import potluck.protocol.process.ProcessSpec;

/** How a step's ranks find each other without MPI: by their nodes' names, and by the variables that PyTorch reads. */
public final class Meeting {
    private static final String LOOPBACK = Nic.LOOPBACK.address();
    private static final List<String> SIGNS = List.of(
            "torch.distributed",
            "init_process_group",
            "torchrun",
            "MASTER_ADDR",
            "pytorch_lightning",
            "lightning.pytorch",
            "import lightning",
            "from accelerate",
            "deepspeed",
            "jax.distributed",
            "dask_mpi",
            "dask-mpi",
            "dask.distributed",
            "ipyparallel");

    private record Place(Host host, String hostname, String address) {}

    private final Layout job;
    private final IntSupplier port;
    // Each takes a search of the layout, and every node is told of all.
    private final List<Place> places;

    /** {@code job} is the layout of the whole job, of which a step may have only a part. {@code port} gives one on rank 0's node that no other job has. */
    public Meeting(Layout job, IntSupplier port) {
        this.job = job;
        this.port = port;
        places = job.hosts().stream()
                .map(host ->
                        new Place(host, job.hostnameOf(host), job.siteOf(host).address()))
                .toList();
    }

    /** Whether a program with this text in its words and scripts is known to open connections between its ranks. */
    static boolean isNeededBy(String text) {
        return SIGNS.stream().anyMatch(text::contains);
    }

    /** The names that lead to the job's nodes on {@code viewer}. {@code isScript} keeps off an overlay, and so has no address there. */
    Map<String, String> addresses(Host viewer, boolean isScript) {
        Map<String, String> addresses = new LinkedHashMap<>();
        for (Place place : places) {
            Host host = place.host();
            boolean staysLocal =
                    host.runner().sharesMachineWith(viewer.runner()) && (isApart(host) || (isScript && job.overlay()));
            String address = staysLocal ? LOOPBACK : place.address();
            String hostname = place.hostname();
            if (!staysLocal && !hostname.equals("localhost")) addresses.put(hostname, address);
            for (Host.Part part : host.parts())
                if (!part.node().name().equals(hostname) && !part.node().name().equals("localhost"))
                    addresses.putIfAbsent(part.node().name(), address);
        }
        return addresses;
    }

    /** Where a step finds a server that its script has started on the submitter, if that has none of the job's slots. */
    Map<String, String> ofSubmitter() {
        Host own = Host.own(job.self(), job.hosts());
        return job.hosts().stream().anyMatch(Host::local) || job.hostnameOf(own).equals("localhost") || job.overlay()
                ? Map.of()
                : Map.of(job.hostnameOf(own), job.launch().origin().address());
    }

    /** Whether no other node of the job can call it. */
    private boolean isApart(Host host) {
        return job.hosts().size() == 1
                || (!job.overlay() && !host.local() && host.runner().isolatesGuests());
    }

    /** Gloo and NCCL would choose the interface of the machine's name, or its first. */
    void addInterface(EnvironmentEdits settings, Layout step, Host host) {
        if (step.hosts().size() == 1 || isApart(host)) return;
        String name = step.siteOf(host).nic().name();
        settings.defaults(Map.of("GLOO_SOCKET_IFNAME", name, "NCCL_SOCKET_IFNAME", "=" + name));
    }

    /** What {@code torchrun} would set. */
    void addRanks(EnvironmentEdits settings, Layout step, Host host, Set<String> given) {
        if (!given.contains("RANK")) settings.edit(ProcessSpec.Edit.RANK, "RANK", Word.of("0"));
        if (!given.contains("LOCAL_RANK"))
            settings.edit(ProcessSpec.Edit.RANK, "LOCAL_RANK", Word.of(Integer.toString(host.firstRank())));
        settings.defaults(Map.of(
                "WORLD_SIZE", Integer.toString(step.launch().ranks()),
                "LOCAL_WORLD_SIZE", Integer.toString(host.ranks()),
                "MASTER_ADDR",
                        step.hosts().size() == 1
                                ? LOOPBACK
                                : step.siteOf(step.hosts().get(0)).address(),
                "MASTER_PORT", Integer.toString(port.getAsInt())));
    }
}
