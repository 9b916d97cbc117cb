package potluck.coordinator.mixed;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.Jobs;
import potluck.coordinator.build.JobBuild;
import potluck.coordinator.image.RootChoice;
import potluck.coordinator.image.Roots;
import potluck.coordinator.output.Caller;
import potluck.coordinator.slots.JobChecker;
import potluck.core.FailureException;
import potluck.dialect.JobCall;
import potluck.mesh.membership.NodeInfo;
import potluck.mesh.membership.Roster;
import potluck.mpi.Inspection;
import potluck.mpi.Installation;
import potluck.mpi.MixGuard;
import potluck.mpi.Mixability;
import potluck.mpi.ObserverLibrary;
import potluck.mpi.SystemRoot;
import potluck.platform.host.Commands;
import potluck.protocol.spec.Image;
import potluck.protocol.spec.JobSpec;
import potluck.protocol.spec.OtherKind;
import potluck.protocol.spec.ProgramPart;

/**
 * Lets a job in an image use nodes of the other kind of processor too. It does so only if those of this machine's kind are too
 * few, since unlike nodes spoil a timing and need a second build.
 */
public final class MixedJobs {
    /** The command that the user has typed. */
    public interface Command {

        Caller newCaller();

        void say(String line);

        /** Gives false if the user interrupts it first. It runs {@code ifSlow} once that takes a while. */
        boolean await(CompletableFuture<?> work, Runnable ifSlow);
    }

    private final Roster roster;
    private final Jobs jobs;
    private final JobChecker checker;
    private final RootChoice choice;
    private final Roots roots;
    private final Path cache;

    public MixedJobs(Roster roster, Jobs jobs, JobChecker checker, RootChoice choice, Roots roots, Path cache) {
        this.roster = roster;
        this.jobs = jobs;
        this.checker = checker;
        this.choice = choice;
        this.roots = roots;
        this.cache = cache;
    }

    /** {@code build} has made {@code spec} of what {@code call} asks for. The result has another kind, or says why not. */
    public JobSpec extend(JobCall call, JobSpec spec, JobBuild build, Command command) throws IOException {
        String arch = Mixability.partnerOf(roster.self().machine().arch()).orElse(null);
        if (arch == null
                || spec.image().isEmpty()
                || spec.task().startsSteps()
                || call.answer() == JobCall.Answer.STEP
                || roster.all().stream().noneMatch(node -> canServe(node, spec, arch))) return spec;
        Image own = spec.image().get();
        if (checker.hasRoomFor(spec))
            return with(spec, null, "a job mixes the two only if one kind has too few slots for it");
        if (call.build() != null)
            return with(spec, null, "run the source file in place of --build, and it is built for both");
        if (spec.files().isCopies() || spec.files().isSharedDirectory())
            return with(spec, null, "a job with --copy or --shared-dir stays on one kind");
        Image image = choice.counterpart(call, spec, arch, command::say).orElse(null);
        if (image == null) return with(spec, null, own.name() + " would need an image for " + arch + " too");
        if (!image.environment().equals(own.environment()))
            return with(spec, null, "the images for the two would need the same variables");
        return extend(call, spec, image, build, command);
    }

    private static boolean canServe(NodeInfo node, JobSpec spec, String arch) {
        return node.machine().arch().equals(arch)
                && node.isReady()
                && node.slots() > 0
                && node.workspaceObstacle().isEmpty()
                && spec.nodes().allows(node.name(), node.tags());
    }

    private static JobSpec with(JobSpec spec, @Nullable OtherKind kind, @Nullable String whyNone) {
        return spec.with(
                new JobSpec.Sandboxing(spec.image().orElseThrow(), spec.within().orElse(null), kind, whyNone));
    }

    private JobSpec extend(JobCall call, JobSpec spec, Image image, JobBuild build, Command command)
            throws IOException {
        SystemRoot files =
                roots.of(spec.with(JobSpec.Sandboxing.of(image, spec.within().orElse(null))));
        Inspection job;
        try {
            job = jobs.inspect(spec);
        } catch (FailureException e) {
            // Submitting it says so, unless a job before it may mend that.
            return with(spec, null, "its program was not there when it was submitted");
        }
        Optional<String> obstacle = Mixability.whyNot(job, build.programs(), files, image.arch())
                .or(() -> Mixability.whyNotFrom(build.sources()));
        if (obstacle.isPresent()) return with(spec, null, obstacle.get());
        if (call.answer() == JobCall.Answer.DRY_RUN) return with(spec, OtherKind.of(image, files.tops(), false), null);

        SystemRoot remote = new RemoteRoot(
                files, new HelperJobs(jobs, spec, OtherKind.of(image, files.tops(), true), build.sources(), command));
        List<String> own = programsOf(spec);
        List<String> other = programsOf(build.compileAgain(remote, image.arch()));
        Map<String, String> programs = new TreeMap<>();
        for (int i = 0; i < own.size(); i++) {
            if (!own.get(i).equals(other.get(i))) programs.put(own.get(i), other.get(i));
        }
        Installation mpi = job.mpi();
        if (mpi == null) return with(spec, new OtherKind(image, files.tops(), programs, null, null, false), null);
        String searchPath = image.environment().getOrDefault("PATH", Commands.SYSTEM_PATH);
        Path guard;
        Path observer;
        try {
            MixGuard.build(job.system(), mpi, cache, searchPath);
            guard = MixGuard.build(remote, mpi, cache, searchPath);
            observer = spec.launch().isUnobserved() ? null : ObserverLibrary.buildIn(remote, mpi, cache, searchPath);
        } catch (IOException e) {
            return with(spec, null, "both images would need a C compiler that works");
        }
        return with(spec, new OtherKind(image, files.tops(), programs, observer, guard, false), null);
    }

    private static List<String> programsOf(JobSpec spec) {
        return Stream.concat(
                        Stream.of(spec.task().command()),
                        spec.task().parts().stream().map(ProgramPart::command))
                .map(words -> words.get(0))
                .toList();
    }
}
