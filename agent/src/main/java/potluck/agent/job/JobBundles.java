package potluck.agent.job;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import potluck.agent.mpi.Elf;
import potluck.agent.mpi.FinalizeShim;
import potluck.agent.mpi.Inspection;
import potluck.agent.mpi.Libraries;
import potluck.agent.mpi.MpiRuntime;
import potluck.mesh.membership.NodeInfo;
import potluck.platform.Quietly;
import potluck.platform.host.Commands;
import potluck.platform.host.Machine;
import potluck.share.Bundle;
import potluck.share.Item;
import potluck.share.Share;

/** The bundles of one attempt: a snapshot of the files, taken when the slots are there. */
final class JobBundles implements Closeable {
    private final Optional<MpiRuntime> runtime;
    private final Optional<Path> shim;
    private final Map<String, Bundle> bundles = new LinkedHashMap<>();

    /** Nothing is packed for a job that stays on this machine. */
    JobBundles(Desk desk, Submission submission, List<Host> hosts) throws IOException {
        Inspection inspection = submission.inspection();
        JobFiles cargo = submission.cargo();
        boolean travels = hosts.stream().anyMatch(host -> !host.local());
        runtime = travels ? submission.launcher().runtime(inspection) : Optional.empty();
        shim = hosts.size() > 1 && FinalizeShim.isNeededBy(inspection)
                ? Optional.of(FinalizeShim.build(
                        inspection,
                        desk.home().cacheDir(),
                        submission.environment().local().getOrDefault("PATH", Commands.SYSTEM_PATH)))
                : Optional.empty();
        Share share = desk.share();
        try {
            if (travels || submission.job().options.sharedDir)
                bundles.put(JobFiles.WORK, share.pack(cargo.workItems()));
            if (travels) bundles.put(JobFiles.PROGRAM, share.pack(cargo.programItems(runtime, shim)));
            runtime.ifPresent(files -> bundles.put(JobFiles.RUNTIME, share.pack(runtimeItems(files))));
            NodeInfo self = desk.roster().self();
            if (hosts.stream()
                    .anyMatch(host -> needsLoader(self, host, inspection.arch())
                            || needsLoader(self, host, inspection.daemonArch()))) {
                bundles.put(JobFiles.LIBC, share.pack(libcItems(inspection)));
            }
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    private static List<Item> runtimeItems(MpiRuntime runtime) {
        return runtime.files().entrySet().stream()
                .map(each -> new Item(each.getKey(), each.getValue()))
                .toList();
    }

    /** This machine's C library and loader, in a folder for each architecture, for nodes whose own will not do. */
    private List<Item> libcItems(Inspection inspection) {
        Map<String, Item> items = new TreeMap<>();
        Stream.concat(
                        inspection.binaries().values().stream().map(Libraries::libc),
                        runtime.stream().map(MpiRuntime::libc))
                .flatMap(files -> files.entrySet().stream())
                .forEach(each -> Elf.read(each.getValue())
                        .map(elf -> elf.arch() + "/" + each.getKey())
                        .ifPresent(place -> items.put(place, new Item(place, each.getValue()))));
        return List.copyOf(items.values());
    }

    /** Whether a binary for {@code arch} must run there with the submitter's C library. */
    static boolean needsLoader(NodeInfo self, Host host, Optional<String> arch) {
        Machine machine = host.runner().machine();
        return !host.local()
                && arch.isPresent()
                && (!machine.hasLibcOf(self.machine()) || !machine.arch().equals(arch.get()));
    }

    Optional<MpiRuntime> runtime() {
        return runtime;
    }

    Optional<Path> shim() {
        return shim;
    }

    Map<String, Bundle> bundles() {
        return bundles;
    }

    @Override
    public void close() {
        bundles.values().forEach(Quietly::close);
    }
}
