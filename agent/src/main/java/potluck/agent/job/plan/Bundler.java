package potluck.agent.job.plan;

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
import potluck.mesh.membership.Roster;
import potluck.platform.host.Commands;
import potluck.share.Share;
import potluck.share.content.Bundle;
import potluck.share.content.Item;

/** Packs what a job's hosts need. Nothing is packed for a job that stays on this machine. */
public final class Bundler {
    private final Share share;
    private final Roster roster;
    private final Path cache;

    public Bundler(Share share, Roster roster, Path cache) {
        this.share = share;
        this.roster = roster;
        this.cache = cache;
    }

    public JobBundles pack(Submission submission, List<Host> hosts) throws IOException {
        Inspection inspection = submission.inspection();
        JobFiles files = submission.files();
        boolean travels = hosts.stream().anyMatch(host -> !host.local());
        Optional<MpiRuntime> runtime =
                submission.launcher().filter(any -> travels).map(launcher -> launcher.runtime(inspection));
        Optional<Path> shim = hosts.size() > 1 && FinalizeShim.isNeededBy(inspection)
                ? Optional.of(FinalizeShim.build(
                        inspection, cache, submission.environment().local().getOrDefault("PATH", Commands.SYSTEM_PATH)))
                : Optional.empty();
        NodeInfo self = roster.self();
        boolean needsLibc = hosts.stream()
                .anyMatch(host -> JobBundles.needsLoader(self, host, inspection.arch())
                        || JobBundles.needsLoader(self, host, inspection.daemonArch()));

        Map<String, Bundle> bundles = new LinkedHashMap<>();
        try {
            if (travels || submission.request().options().sharedDir)
                bundles.put(JobFiles.WORK, share.pack(files.workItems()));
            if (travels) bundles.put(JobFiles.PROGRAM, share.pack(files.programItems(runtime, shim)));
            runtime.ifPresent(found -> bundles.put(JobFiles.RUNTIME, share.pack(runtimeItems(found))));
            if (needsLibc) bundles.put(JobFiles.LIBC, share.pack(libcItems(inspection, runtime)));
        } catch (RuntimeException e) {
            bundles.values().forEach(Bundle::close);
            throw e;
        }
        return new JobBundles(bundles, runtime, shim);
    }

    private static List<Item> runtimeItems(MpiRuntime runtime) {
        return runtime.files().entrySet().stream()
                .map(each -> new Item(each.getKey(), each.getValue()))
                .toList();
    }

    /** This machine's C library and loader, in a folder for each architecture, for nodes whose own will not do. */
    private static List<Item> libcItems(Inspection inspection, Optional<MpiRuntime> runtime) {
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
}
