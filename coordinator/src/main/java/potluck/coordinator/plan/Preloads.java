package potluck.coordinator.plan;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import potluck.mpi.FinalizeShim;
import potluck.mpi.Inspection;
import potluck.mpi.MixGuard;
import potluck.mpi.ObserverLibrary;
import potluck.mpi.PmiLaunch;
import potluck.platform.Causes;
import potluck.platform.host.Commands;
import potluck.platform.state.Home;
import potluck.protocol.local.AllocationVariables;
import potluck.protocol.spec.JobSpec;
import potluck.protocol.spec.OtherKind;

/**
 * The libraries of potluck's own that a job's ranks preload, and the one for PMI.
 *
 * @param files all that travel, by the names that ranks know them by
 * @param observer the name of that one, if the ranks are to have it
 * @param whyUnobserved empty if they are, or if they have no MPI
 */
public record Preloads(Map<String, Path> files, Optional<String> observer, String whyUnobserved) {
    private static final String OTHER_OBSERVER = "other-observer.so";
    private static final String OTHER_GUARD = MixGuard.NAME + ".other";
    static final Preloads NONE = new Preloads(Map.of(), Optional.empty(), "");

    static Preloads of(Submission submission, int hosts, Path cache) throws IOException {
        Inspection inspection = submission.inspection();
        JobSpec spec = submission.request().spec();
        String searchPath = submission.environment().local().getOrDefault("PATH", Commands.SYSTEM_PATH);
        Map<String, Path> files = new TreeMap<>();
        if (hosts > 1 && FinalizeShim.isNeededBy(inspection))
            files.put(FinalizeShim.NAME, FinalizeShim.build(inspection, cache, searchPath));
        // Its steps can then use the files that the workers have.
        if (submission.request().role() == JobRequest.Role.SLOTS)
            ObserverLibrary.findAll(cache).forEach(built -> files.put(built.name(), built.file()));
        if (submission.suitsPmi() || submission.request().role() == JobRequest.Role.SLOTS)
            files.put(PmiLaunch.LIBRARY, PmiLaunch.library());
        if (submission.request().startsStepsFromWorker())
            files.put(
                    AllocationVariables.LIBRARY,
                    Home.installation().resolve("libexec").resolve(AllocationVariables.LIBRARY));
        if (submission.launcher().isEmpty()) return new Preloads(files, Optional.empty(), "");
        OtherKind other = spec.otherKind().orElse(null);
        if (other != null && other.guard() != null) {
            files.put(
                    MixGuard.NAME,
                    MixGuard.build(inspection.system(), Objects.requireNonNull(inspection.mpi()), cache, searchPath));
            files.put(OTHER_GUARD, other.guard());
            if (other.observer() != null) files.put(OTHER_OBSERVER, other.observer());
        }
        if (spec.launch().isUnobserved()) return new Preloads(files, Optional.empty(), "the job has --no-observe");
        if (!inspection.showsItsMpi() && !spec.launch().asksForObserver())
            return new Preloads(
                    files,
                    Optional.empty(),
                    "its command names no program that is linked to an MPI library; add --observe if it starts one");
        try {
            ObserverLibrary.Built built = ObserverLibrary.build(inspection, cache, searchPath);
            files.put(built.name(), built.file());
            return new Preloads(files, Optional.of(built.name()), "");
        } catch (IOException e) {
            return new Preloads(
                    files, Optional.empty(), Causes.of(e).lines().findFirst().orElse(""));
        }
    }

    /** In the order of loading. The observer must see {@code MPI_Finalize} before the shim adds to it. */
    List<String> names(boolean withObserver) {
        return Stream.concat(
                        observer.stream().filter(any -> withObserver),
                        Stream.of(FinalizeShim.NAME, MixGuard.NAME).filter(files::containsKey))
                .toList();
    }

    /** The same for nodes with another kind of processor. */
    List<String> namesForOtherKind() {
        return Stream.concat(observer.stream().map(any -> OTHER_OBSERVER), Stream.of(OTHER_GUARD))
                .filter(files::containsKey)
                .toList();
    }

    boolean covers(Preloads other) {
        return files.entrySet().containsAll(other.files.entrySet());
    }
}
