package potluck.coordinator.plan;

import java.io.Closeable;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import potluck.coordinator.software.JobSoftware;
import potluck.mesh.membership.NodeInfo;
import potluck.mpi.MpiRuntime;
import potluck.platform.RawPaths;
import potluck.platform.host.Machine;
import potluck.share.content.Bundle;

/**
 * The files of one attempt: a snapshot, taken when the slots are there.
 *
 * @param runtime the part of the MPI that travels
 *
 * @param software what is shown in place of copies, to the nodes that can run it
 * @param code what the copies were made from
 * @param hasCopies whether some worker has copies in place of the user's files
 */
public record JobBundles(
        Map<String, Bundle> byName,
        Optional<MpiRuntime> runtime,
        Preloads preloads,
        Optional<JobSoftware> software,
        CodeVersion code,
        boolean hasCopies,
        boolean ownsWork)
        implements Closeable {
    /** For a step that is under way, which needs nothing packed. */
    public static final JobBundles NONE = new JobBundles(
            Map.of(), Optional.empty(), Preloads.NONE, Optional.empty(), new CodeVersion(Map.of()), false, false);

    /** All but the one that ranks work in. */
    public List<String> readOnlyNames() {
        return byName.keySet().stream()
                .filter(name -> !name.equals(JobFiles.WORK))
                .toList();
    }

    public Optional<JobSoftware> softwareOn(NodeInfo self, Host host) {
        return software.flatMap(all -> all.on(self, host.runner()));
    }

    public boolean hasCurrentCode() {
        return code.isCurrent();
    }

    /** Whether workers that have these see all that a step with {@code other} needs. */
    public boolean covers(JobBundles other) {
        return preloads.covers(other.preloads)
                && software.isPresent()
                && other.software.filter(software.get()::covers).isPresent();
    }

    /** What the command names on this machine, or its inputs hold, and other nodes do not have. */
    public List<String> stayBehind(Submission submission) {
        Stream<String> named = submission.files().stayBehind().stream()
                .filter(word -> hasCopies
                        && software.filter(shown -> word.startsWith("/") && shown.shows(RawPaths.of(word)))
                                .isEmpty());
        Stream<String> stores = Stream.ofNullable(byName.get(JobFiles.WORK))
                .flatMap(work -> Stream.concat(submission.files().withheld(), work.withheld().stream()));
        return Stream.concat(named, stores).distinct().toList();
    }

    /** Whether a binary for {@code arch} must run there with the submitter's C library. */
    static boolean needsLoader(NodeInfo self, Host host, Optional<String> arch) {
        Machine machine = host.runner().machine();
        return !host.local()
                && arch.isPresent()
                && (!machine.hasLibcOf(self.machine()) || !machine.arch().equals(arch.get()));
    }

    @Override
    public void close() {
        byName.forEach((name, bundle) -> {
            if (ownsWork || !name.equals(JobFiles.WORK)) bundle.close();
        });
    }
}
