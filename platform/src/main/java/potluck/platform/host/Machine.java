package potluck.platform.host;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.platform.Digests;
import potluck.platform.Versions;

/**
 * What a node's machine is, as its agent tells the pool.
 *
 * @param key equal for agents that share a loopback interface
 * @param kernel equal for agents that share processors, as containers do
 * @param runs32Bit whether it can run the 32-bit programs of its architecture
 * @param glibc the C library's version, or "" if it is not glibc
 * @param features the processor's instruction sets that compilers choose among
 * @param processor its model, if the kernel names that
 */
public record Machine(
        String key,
        String kernel,
        String hostname,
        String arch,
        boolean runs32Bit,
        String glibc,
        List<String> features,
        @Nullable String processor,
        int cores,
        long memory) {

    private static final List<String> NOTABLE_FEATURES =
            List.of("sse4_2", "avx", "avx2", "fma", "bmi2", "avx512f", "asimd", "sve");

    public static Machine ofThisProcess(Cores cores) {
        String boot = SystemFiles.read("/proc/sys/kernel/random/boot_id");
        String cpuinfo = SystemFiles.read("/proc/cpuinfo");
        String flags = " " + SystemFiles.field(cpuinfo, "flags") + " " + SystemFiles.field(cpuinfo, "Features") + " ";
        String arch = architecture();
        Commands.Result libc = Commands.run("getconf", "GNU_LIBC_VERSION");
        return new Machine(
                // By the property, make-archives has one agent work for another as if on a machine of its own.
                Digests.shortHex(boot + networkNamespace() + System.getProperty("potluck.machine", "")),
                Digests.shortHex(boot),
                SystemFiles.read("/proc/sys/kernel/hostname"),
                arch,
                runs32Bit(arch),
                libc.succeeded() ? libc.output().replace("glibc ", "") : "",
                NOTABLE_FEATURES.stream()
                        .filter(feature -> flags.contains(" " + feature + " "))
                        .toList(),
                Stream.of("model name", "CPU part")
                        .map(key -> SystemFiles.field(cpuinfo, key).replaceFirst("^[:\\s]+", ""))
                        .filter(name -> !name.isEmpty())
                        .findFirst()
                        .orElse(null),
                cores.count(),
                SystemFiles.numberField(SystemFiles.read("/proc/meminfo"), "MemTotal:") * 1024);
    }

    private static String architecture() {
        String arch = System.getProperty("os.arch");
        return switch (arch) {
            case "amd64" -> "x86_64";
            case "x86", "i386" -> "i686";
            default -> arch;
        };
    }

    private static boolean runs32Bit(String arch) {
        if (arch.equals("x86_64")) {
            // The kernel has this setting only when it is built with 32-bit emulation.
            return Files.exists(Path.of("/proc/sys/abi/vsyscall32"))
                    && !SystemFiles.read("/proc/cmdline").matches(".*ia32_emulation=(0|off|false|n).*");
        }
        return arch.equals("i686") || arch.equals("arm");
    }

    private static String networkNamespace() {
        try {
            return Files.readSymbolicLink(Path.of("/proc/self/ns/net")).toString();
        } catch (IOException e) {
            return "";
        }
    }

    /** Whether programs built for {@code programArch} run here. */
    public boolean canRun(String programArch) {
        return arch.equals(programArch) || (runs32Bit && arch.equals("x86_64") && programArch.equals("i686"));
    }

    /** Whether this machine's C library serves whatever that of {@code other} does. */
    public boolean hasLibcOf(Machine other) {
        return other.glibc.isEmpty() || (!glibc.isEmpty() && Versions.compare(glibc, other.glibc) >= 0);
    }
}
