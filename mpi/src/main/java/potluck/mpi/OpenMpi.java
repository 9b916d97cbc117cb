package potluck.mpi;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import potluck.platform.host.Nic;
import potluck.platform.state.Home;
import potluck.protocol.job.Word;

/** What versions 4 and 5 of Open MPI have in common. */
abstract class OpenMpi extends Launcher {
    private static final String PARAMETER_FILE = "openmpi-mca-params.conf";
    // More than MPI_INFO_ENV gives back, and far less than the kernel lets one variable have.
    private static final int MAX_INFO_CHARS = 8192;
    private static final Memo<Path> PARAMETER_FILES = new Memo<>();

    OpenMpi(SystemRoot system, Installation mpi) {
        super(system, mpi);
    }

    /** The flags that put {@code stub} in place of ssh, and have every daemon started from here. */
    abstract List<String> stubFlags(String stub);

    /** The name of the transport through shared memory. */
    abstract String sharedMemory();

    @Override
    public String hostfile(Launch launch) {
        return launch.hosts().stream()
                .map(host -> host.address() + " slots=" + host.slots() + "\n")
                .collect(Collectors.joining());
    }

    @Override
    public List<String> command(Launch launch, String hostfile, String stub) {
        List<String> words = new ArrayList<>(List.of(mpi.launcher().toString()));
        if (Home.uid() == 0) words.add("--allow-run-as-root");
        words.addAll(stubFlags(stub));
        // The agent gives the job its cores. Two jobs that each bound their ranks would both begin at core 0.
        if (launch.extraArguments().stream().noneMatch(word -> word.contains("bind-to")))
            words.addAll(List.of("--bind-to", "none"));
        if (launch.extraArguments().stream().noneMatch(word -> word.contains("map-by")))
            words.addAll(List.of("--map-by", "slot"));
        words.addAll(List.of("--hostfile", hostfile));
        words.addAll(launch.extraArguments());
        words.addAll(launch.programWords(List.of("--wdir", "/")));
        return words;
    }

    @Override
    public Map<String, String> rankSettings(Launch launch, Launch.Site site) {
        Map<String, String> settings = new TreeMap<>();
        if (launch.fabric()) {
            settings.put("UCX_NET_DEVICES", site.rdmaPort() + "," + site.nic().name());
            settings.putAll(McaParameters.allowingFabrics(McaParameters.read(system, parameterFile())));
        } else {
            // Probing for fabrics that are not there takes most of MPI_Init's time.
            settings.put("OMPI_MCA_pml", "ob1");
            // Shared memory does not reach a spawned process.
            settings.put(
                    "OMPI_MCA_btl",
                    "self," + sharedMemory() + (launch.isOnOneHost() && !launch.spawns() ? "" : ",tcp"));
            settings.put("OMPI_MCA_osc", "^ucx");
        }
        settings.put("OMPI_MCA_btl_tcp_if_include", launch.isOnOneHost() ? Nic.LOOPBACK.name() : only(site));
        site.rankPorts()
                .ifPresent(ports -> settings.putAll(Map.of(
                        "OMPI_MCA_btl_tcp_port_min_v4", Integer.toString(ports.low()),
                        "OMPI_MCA_btl_tcp_port_range_v4", Integer.toString(ports.size()),
                        "UCX_TCP_PORT_RANGE", ports.toString())));
        // This way to share a file pointer needs a lock file that every rank can see and write, and hangs without one.
        if (!launch.isOnOneHost()) settings.put("OMPI_MCA_sharedfp", "^lockedfile");
        // It cannot learn which node a distant rank is on, and then ends the program. MPI never has to reorder ranks.
        settings.put("OMPI_MCA_topo", "^treematch");
        settings.putAll(STOP_MPICH);
        return settings;
    }

    /** Other nodes do not have the user's files, and no variable can take back a setting that a file has made. */
    @Override
    public Map<String, String> settingsInFiles(Map<String, String> environment) {
        return McaParameters.inFiles(system, parameterFile(), environment);
    }

    /** Version 4 reads these itself. Version 5 asks its launcher, so there the observer puts them in their place. */
    @Override
    public Map<String, Word> identity(String program, List<String> arguments, Word directory) {
        boolean isOld = mpi.family() == Installation.Family.OPEN_MPI_4;
        String joined = arguments.isEmpty() && !isOld ? program : String.join(" ", arguments);
        return new TreeMap<>(Map.of(
                "OMPI_COMMAND", Word.of(isOld ? program.replaceFirst("(?s).*/", "") : program),
                "OMPI_ARGV", Word.of(joined.substring(0, Math.min(joined.length(), MAX_INFO_CHARS))),
                "OMPI_MCA_initial_wdir", directory));
    }

    @Override
    public Map<String, String> oneDirectorySettings(boolean asOneUser) {
        // Before 4.1.7 and 5.0.6 it takes FUSE for a local disk, and rewrites whole blocks without a lock (ompi#12718).
        Map<String, String> settings = new TreeMap<>(Map.of("OMPI_MCA_fs_ufs_lock_algorithm", "3"));
        if (asOneUser) settings.put("OMPI_MCA_sharedfp", "sm,lockedfile,individual");
        return settings;
    }

    /** The launcher and its child both set the stub's process group, and it warns when the child was quicker. */
    @Override
    public String withoutNoise(String words) {
        return words.replaceAll("(?m)^\\S+ plm:[rs]sh: Warning: setpgid\\(.*\\(13\\)$\\n?", "");
    }

    /** Open MPI cannot read a block of one address, and a name would bring in the interface's other addresses. */
    static String only(Launch.Site site) {
        return site.nic().prefix() < 32 ? site.nic().block() : site.nic().name();
    }

    /** What {@code ompi_info} prints. */
    static String info(SystemRoot system, Installation mpi, String libraryPath, String... arguments) {
        return system.run(
                        Stream.concat(Stream.of(mpi.bin().resolve("ompi_info").toString()), Stream.of(arguments))
                                .toList(),
                        libraryPath.isEmpty() ? Map.of() : Map.of("LD_LIBRARY_PATH", libraryPath))
                .output();
    }

    /** Where a distribution has put each part. */
    static Map<String, Path> directories(SystemRoot system, Installation mpi, String libraryPath) {
        Map<String, Path> directories = new HashMap<>();
        info(system, mpi, libraryPath, "--path", "all", "--parsable")
                .lines()
                .map(line -> line.split(":", 3))
                .filter(parts -> parts.length == 3 && parts[0].equals("path"))
                .forEach(parts -> directories.put(parts[1], Path.of(parts[2])));
        return directories;
    }

    private Path parameterFile() {
        return PARAMETER_FILES.get(
                system,
                mpi.launcher(),
                "",
                any -> true,
                () -> directories(system, mpi, "")
                        .getOrDefault("sysconfdir", mpi.prefix().resolve("etc"))
                        .resolve(PARAMETER_FILE));
    }

    @Override
    void addPlugIns(MpiRuntime.Builder runtime) {
        Map<String, Path> directories = directories(system, mpi, runtime.libraryPath());
        relocate(runtime, "OPAL_PKGLIBDIR", "lib/openmpi", Optional.ofNullable(directories.get("pkglibdir")));
        relocate(runtime, "OPAL_PKGDATADIR", "share/openmpi", Optional.ofNullable(directories.get("pkgdatadir")));
        relocate(
                runtime,
                "OPAL_SYSCONFDIR",
                "etc/" + PARAMETER_FILE,
                Optional.ofNullable(directories.get("sysconfdir")).map(etc -> etc.resolve(PARAMETER_FILE)));
        runtime.set("OPAL_SYSCONFDIR", "etc");
        relocate(runtime, "PMIX_PKGLIBDIR", "lib/pmix", runtime.beside("libpmix.so.2", "pmix"));
        relocate(
                runtime,
                "PMIX_PKGDATADIR",
                "share/pmix",
                runtime.beside("libpmix.so.2", "../share/pmix")
                        .or(() -> Optional.of(mpi.prefix().resolve("share/pmix"))));
    }

    static void relocate(MpiRuntime.Builder runtime, String variable, String path, Optional<Path> source) {
        source.ifPresent(found -> runtime.add(path, found));
        runtime.set(variable, path);
    }
}
