package potluck.mpi;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import potluck.platform.settings.PortRange;
import potluck.protocol.job.Word;

/** Intel MPI's launcher: a Hydra with other flags, and a small program that starts its proxy. */
final class IntelMpi extends Hydra {
    private static final String PROXY = "hydra_pmi_proxy";

    IntelMpi(SystemRoot system, Installation mpi) {
        super(system, mpi);
    }

    @Override
    List<String> stubFlags(String stub) {
        // With no branching every proxy is started from here; otherwise workers would start each other.
        return List.of("-bootstrap", "rsh", "-bootstrap-exec", stub, "-branch-count", "0");
    }

    @Override
    public List<String> programsOnHosts() {
        return List.of(mpi.daemon().getFileName().toString(), PROXY);
    }

    /** With {@code -f}, Intel's launcher would place ranks by the number of cores. */
    @Override
    String hostfileFlag() {
        return "-machinefile";
    }

    @Override
    void addPlugIns(MpiRuntime.Builder runtime) {
        runtime.add("bin/" + PROXY, mpi.bin().resolve(PROXY));
        runtime.set("I_MPI_ROOT", ".");
        for (String tuning : List.of("etc", "opt/mpi/etc")) {
            system.list(mpi.prefix().resolve(tuning)).stream()
                    .filter(file -> file.getFileName().toString().startsWith("tuning"))
                    .forEach(file -> runtime.add(tuning + "/" + file.getFileName(), file));
        }
        fabricDirectory().ifPresent(directory -> {
            runtime.add("lib/libfabric.so.1", directory.resolve("libfabric.so.1"));
            system.list(providersIn(directory)).stream()
                    .filter(file -> file.toString().endsWith("-fi.so"))
                    .forEach(file -> runtime.add("lib/prov/" + file.getFileName(), file));
            runtime.set("FI_PROVIDER_PATH", "lib/prov");
        });
    }

    private Path providersIn(Path directory) {
        return system.isDirectory(directory.resolve("prov")) ? directory.resolve("prov") : directory;
    }

    /** The library loads Intel's own libfabric by name, so {@code ldd} does not show it. */
    private Optional<Path> fabricDirectory() {
        return Stream.of("opt/mpi/libfabric/lib", "libfabric/lib", "lib/libfabric", "lib")
                .map(mpi.prefix()::resolve)
                .filter(directory -> system.exists(directory.resolve("libfabric.so.1")))
                .findFirst();
    }

    @Override
    public Map<String, String> daemonSettings(Launch launch, Launch.Site site) {
        Map<String, String> settings = new TreeMap<>(Map.of("I_MPI_PIN", "0"));

        PortRange ports = site.ports();
        if (ports != null) settings.put("I_MPI_PORT_RANGE", ports.forLaunchers().low() + ":" + ports.high());
        return settings;
    }

    @Override
    public Map<String, String> rankSettings(Launch launch, Launch.Site site) {
        Map<String, String> settings = new TreeMap<>(super.rankSettings(launch, site));
        settings.put("I_MPI_ROOT", mpi.prefix().toString());
        fabricDirectory()
                .ifPresent(directory ->
                        settings.put("FI_PROVIDER_PATH", providersIn(directory).toString()));
        if (launch.isOnOneHost()) settings.put("I_MPI_FABRICS", "shm");
        if (site.crowded()) settings.put("I_MPI_THREAD_YIELD", "2");
        return settings;
    }

    @Override
    List<Word> daemonArguments(Launch launch, List<String> arguments, Function<String, List<Word>> travelling) {
        List<Word> words = new ArrayList<>();
        String before = "";
        for (String word : arguments) {
            // With no rank on its own machine, the launcher tells the proxies its hostname in spite of -localhost.
            if (before.equals("--upstream-host"))
                words.add(Word.of(launch.origin().address()));
            else if (RemoteLine.names(word, PROXY)) words.addAll(travelling.apply(PROXY));
            else words.add(Word.of(word));
            before = word;
        }
        return words;
    }
}
