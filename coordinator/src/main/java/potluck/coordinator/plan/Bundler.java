package potluck.coordinator.plan;

import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import potluck.coordinator.software.JobSoftware;
import potluck.mesh.membership.NodeInfo;
import potluck.mesh.membership.Roster;
import potluck.mpi.Elf;
import potluck.mpi.Inspection;
import potluck.mpi.Libraries;
import potluck.mpi.MpiRuntime;
import potluck.platform.state.Home;
import potluck.protocol.spec.JobSpec;
import potluck.share.Share;
import potluck.share.content.Bundle;
import potluck.share.content.Item;

/** Packs what a job's hosts need. Nothing is packed for a job that stays on this machine. */
public final class Bundler {
    private final Share share;
    private final Roster roster;
    private final Home home;

    public Bundler(Share share, Roster roster, Home home) {
        this.share = share;
        this.roster = roster;
        this.home = home;
    }

    public JobBundles pack(Submission submission, List<Host> hosts) throws IOException {
        Inspection inspection = submission.inspection();
        JobFiles files = submission.files();
        JobSpec spec = submission.request().spec();
        NodeInfo self = roster.self();
        List<Host> remote = hosts.stream().filter(host -> !host.local()).toList();
        List<Host> needCopies = remote.stream()
                .filter(host -> !submission.showsSoftware(self, host.runner()))
                .toList();
        Optional<JobSoftware> software = needCopies.size() < remote.size()
                ? Optional.of(submission.software().find(files.outside(), home.secrets()))
                : Optional.empty();
        Optional<MpiRuntime> runtime = submission
                .launcher()
                .filter(any -> !needCopies.isEmpty())
                .map(launcher -> launcher.runtime(inspection));
        Preloads preloads = Preloads.of(submission, hosts.size(), home.cacheDir());
        boolean needsLibc = needCopies.stream()
                .anyMatch(host -> JobBundles.needsLoader(self, host, inspection.arch())
                        || JobBundles.needsLoader(self, host, inspection.daemonArch()));

        CodeVersion code = CodeVersion.of(inspection);
        Map<String, Bundle> bundles = new LinkedHashMap<>();
        JobBundles packed = new JobBundles(
                bundles, runtime, preloads, software, code, !spec.start().isArray());
        Supplier<Bundle> work = () -> share.pack(files.workItems());
        try {
            if (spec.files().isSharedDirectory()
                    || (!remote.isEmpty() && !spec.files().isLive()))
                bundles.put(
                        JobFiles.WORK,
                        packed.ownsWork()
                                ? work.get()
                                : submission.arrayInputs().get(code, work));
            if (!needCopies.isEmpty()) bundles.put(JobFiles.PROGRAM, share.pack(files.programItems(runtime, preloads)));
            else
                software.ifPresent(
                        found -> bundles.put(JobFiles.PROGRAM, share.pack(files.programItems(found, preloads))));
            runtime.ifPresent(found -> bundles.put(JobFiles.RUNTIME, share.pack(runtimeItems(found))));
            if (needsLibc) bundles.put(JobFiles.LIBC, share.pack(libcItems(inspection, runtime)));
        } catch (RuntimeException e) {
            packed.close();
            throw e;
        }
        return packed;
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
