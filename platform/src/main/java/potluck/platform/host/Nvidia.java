package potluck.platform.host;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import potluck.core.Failure;
import potluck.platform.Causes;
import potluck.platform.RawPaths;

/** Finds NVIDIA's GPUs and their driver, under Linux and under WSL2. */
public final class Nvidia {
    private static final String TOOL = "nvidia-smi";
    private static final String CUDA = "libcuda.so.1";
    private static final String MEMORY_DEVICE = "/dev/nvidia-uvm";
    private static final String WSL_DEVICE = "/dev/dxg";
    private static final String WSL_FILES = "usr/lib/wsl/lib";
    private static final Duration DEADLINE = Duration.ofSeconds(10);
    private static final Pattern VERSION = Pattern.compile("\\b\\d{3,4}\\.\\d+(\\.\\d+)?\\b");
    // Those for graphics are left out, since they may need a newer C library than a job has.
    private static final Pattern FOR_COMPUTING = Pattern.compile(
            "lib(cuda|cudadebugger|dxcore|nvidia-(ml|ptxjitcompiler|nvvm\\d*|gpucomp|opencl))\\.so[.\\d]*");
    private static final Pattern CACHED = Pattern.compile("(?m)^\\s*(\\S+) \\([^)]*64[^)]*\\) => (/.*)$");
    // By the major version of CUDA.
    private static final NavigableMap<Integer, Integer> LEAST_DRIVER = new TreeMap<>(Map.of(11, 450, 12, 525, 13, 580));

    private final Path root;
    private final Function<List<String>, Commands.Result> commands;

    /** {@code root} holds {@code proc}, {@code dev} and {@code usr}. */
    Nvidia(Path root, Function<List<String>, Commands.Result> commands) {
        this.root = root;
        this.commands = commands;
    }

    public static Nvidia ofThisMachine() {
        return new Nvidia(Path.of("/"), words -> Commands.run(words, Map.of(), Path.of("/"), DEADLINE));
    }

    /** The oldest driver that runs programs for that major version of CUDA, if {@code driver} is older. */
    public static Optional<Integer> driverLacking(String driver, int cuda) {
        return Optional.ofNullable(LEAST_DRIVER.floorEntry(cuda))
                .map(Map.Entry::getValue)
                .filter(least -> SystemFiles.numberField(driver, "") < least);
    }

    public Gpus find() {
        List<Path> listed = SystemFiles.list(root.resolve("proc/driver/nvidia/gpus"));
        if (!listed.isEmpty()) return underLinux(listed);
        return Files.exists(root.resolve(WSL_FILES).resolve(CUDA)) ? underWsl() : Gpus.NONE;
    }

    private Gpus underLinux(List<Path> listed) {
        // CUDA would load this module by a set-user-id helper, which a sandbox cannot run.
        if (Files.notExists(inRoot(MEMORY_DEVICE))) {
            var unused = commands.apply(List.of("nvidia-modprobe", "-u", "-c", "0"));
        }
        List<Gpu> gpus = new ArrayList<>();
        for (Path directory : listed) {
            String facts = SystemFiles.read(directory.resolve("information"));
            String own = "/dev/nvidia" + SystemFiles.numberField(facts, "Device Minor:");
            gpus.add(new Gpu(
                    gpus.size(),
                    SystemFiles.field(facts, "GPU UUID:"),
                    SystemFiles.field(facts, "Model:"),
                    Stream.concat(
                                    Stream.of("/dev/nvidiactl", own, MEMORY_DEVICE),
                                    Stream.of(MEMORY_DEVICE + "-tools").filter(device -> Files.exists(inRoot(device))))
                            .toList()));
        }
        Map<String, Path> files = new TreeMap<>();
        CACHED.matcher(commands.apply(List.of("/sbin/ldconfig", "-p")).output())
                .results()
                .filter(found -> FOR_COMPUTING.matcher(found.group(1)).matches())
                .forEach(found -> files.putIfAbsent(found.group(1), RawPaths.of(found.group(2))));
        Commands.find(TOOL).ifPresent(tool -> files.put(TOOL, tool));
        Matcher version = VERSION.matcher(SystemFiles.read(root.resolve("proc/driver/nvidia/version")));
        return checked(withIds(gpus), version.find() ? version.group() : "", files);
    }

    /** The kernel shows question marks for the id of a GPU that nothing has used yet. */
    private List<Gpu> withIds(List<Gpu> gpus) {
        if (gpus.stream().noneMatch(gpu -> gpu.id().contains("?"))) return gpus;
        List<List<String>> rows = ask("uuid");
        return rows.size() != gpus.size()
                ? gpus
                : gpus.stream()
                        .map(gpu -> new Gpu(gpu.number(), rows.get(gpu.number()).get(0), gpu.model(), gpu.devices()))
                        .toList();
    }

    private Gpus underWsl() {
        Map<String, Path> files = new TreeMap<>();
        for (Path file : SystemFiles.list(root.resolve(WSL_FILES))) {
            String name = file.getFileName().toString();
            if (name.equals(TOOL) || FOR_COMPUTING.matcher(name).matches()) files.put(name, file);
        }
        List<List<String>> rows = ask("uuid", "driver_version", "name");
        return checked(
                IntStream.range(0, rows.size())
                        .mapToObj(
                                i -> new Gpu(i, rows.get(i).get(0), rows.get(i).get(2), List.of(WSL_DEVICE)))
                        .toList(),
                rows.isEmpty() ? "" : rows.get(0).get(1),
                files);
    }

    private Gpus checked(List<Gpu> listed, String driver, Map<String, Path> files) {
        List<Gpu> usable = new ArrayList<>();
        List<Failure> problems = new ArrayList<>();
        for (Gpu gpu : listed) problemOf(gpu, files).ifPresentOrElse(problems::add, () -> usable.add(gpu));
        return new Gpus(usable, driver, files, "CUDA_VISIBLE_DEVICES", problems);
    }

    private Optional<Failure> problemOf(Gpu gpu, Map<String, Path> files) {
        String problem = "GPU " + gpu.number() + " (" + gpu.model() + ") cannot be used";
        String restart = "; then run `potluck restart`";
        for (String device : gpu.devices()) {
            try {
                FileChannel.open(inRoot(device), StandardOpenOption.READ, StandardOpenOption.WRITE)
                        .close();
            } catch (IOException e) {
                return Optional.of(
                        Files.exists(inRoot(device))
                                ? Failure.cannot(
                                        problem,
                                        "cannot open " + Causes.of(e),
                                        "let this user open " + device + ", as by joining the group that owns it"
                                                + restart)
                                : Failure.cannot(
                                        problem,
                                        "there is no " + device,
                                        "as root, run `nvidia-modprobe -u -c 0` and `nvidia-smi`, which make the devices"
                                                + restart));
            }
        }
        if (!files.containsKey(CUDA))
            return Optional.of(Failure.cannot(
                    problem,
                    "the driver's " + CUDA + " is not installed",
                    "install it (sudo apt install libcuda1)" + restart));
        return gpu.id().matches("GPU-[\\p{XDigit}-]+")
                ? Optional.empty()
                : Optional.of(Failure.cannot(
                        problem,
                        "the driver does not tell its id",
                        "install nvidia-smi, and see that it lists the GPU" + restart));
    }

    /** The ids of those that have worked for more than {@code percent} of the last moment. It takes a process, so ask seldom. */
    public Set<String> busierThan(int percent) {
        return ask("uuid", "utilization.gpu").stream()
                .filter(row -> SystemFiles.numberField(row.get(1), "") > percent)
                .map(row -> row.get(0))
                .collect(Collectors.toSet());
    }

    private List<List<String>> ask(String... fields) {
        Path ofWsl = root.resolve(WSL_FILES).resolve(TOOL);
        Commands.Result answer = commands.apply(List.of(
                Files.exists(ofWsl) ? ofWsl.toString() : TOOL,
                "--query-gpu=" + String.join(",", fields),
                "--format=csv,noheader,nounits"));
        return answer.output()
                .lines()
                .map(line -> List.of(line.strip().split(", ", fields.length)))
                .filter(row -> row.size() == fields.length && row.get(0).startsWith("GPU-"))
                .toList();
    }

    private Path inRoot(String device) {
        return root.resolve(device.substring(1));
    }
}
