package potluck.coordinator.image;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import potluck.coordinator.plan.JobEnvironment;
import potluck.coordinator.software.SoftwareFinder;
import potluck.core.ExitStatus;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.Text;
import potluck.dialect.JobCall;
import potluck.dialect.JobCalls;
import potluck.mesh.identity.PolicyStore;
import potluck.mesh.membership.Roster;
import potluck.mpi.Inspection;
import potluck.mpi.Inspector;
import potluck.mpi.Program;
import potluck.mpi.SourceFile;
import potluck.mpi.SystemRoot;
import potluck.node.process.Sandbox;
import potluck.platform.host.Commands;
import potluck.protocol.process.ProcessSpec;
import potluck.protocol.spec.Image;
import potluck.protocol.spec.JobSpec;
import potluck.protocol.spec.ProgramPart;
import potluck.share.image.ImageStore;

/** Decides at submission whose software a job gets: this machine's, that of {@code --image}, or an offer that has what this machine lacks. */
public final class RootChoice {
    private static final Path SIF_EXEC = Path.of("/.singularity.d/actions/exec");

    private final Roster roster;
    private final PolicyStore policy;
    private final Roots roots;
    // By the image's id.
    private final Map<String, Map<String, String>> ofApptainer = new ConcurrentHashMap<>();

    public RootChoice(Roster roster, PolicyStore policy, Roots roots) {
        this.roster = roster;
        this.policy = policy;
        this.roots = roots;
    }

    private String arch() {
        return roster.self().machine().arch();
    }

    /** The newest first. */
    private Stream<Image> offers() {
        return policy.current().offers().stream().filter(image -> image.arch().equals(arch()));
    }

    /** {@code say} takes lines for stderr. */
    public JobSpec choose(JobCall call, Consumer<String> say) {
        JobSpec spec = call.spec();
        if (call.image() != null)
            spec = spec.with(JobSpec.Sandboxing.of(
                    named(
                            call.image(),
                            spec.origin().submitDirectory(),
                            spec.origin().environment(),
                            say),
                    null));
        else if (spec.image().isEmpty()) spec = withOfferIfLacking(spec, call.build() != null, say);
        if (spec.sandboxing() == null) return spec;
        roots.requireSandbox(spec.image().map(Image::name).orElse("the job"));
        if (call.build() != null && spec.image().isPresent()) roots.checkBuild(spec);
        if (spec.task().startsSteps() && !spec.isSandboxed()) explainScript(spec, say);
        return spec;
    }

    private static void explainScript(JobSpec spec, Consumer<String> say) {
        String where = spec.image().map(Image::name).orElse("the sandbox");
        JobSpec.Script script = spec.task().script();
        if (script != null && !JobCalls.startsSteps(script))
            throw Failure.usage(
                            "nothing of the job would run in " + where,
                            "a script runs on this machine's own system, and this one starts no step",
                            "put `srun` before the commands that need " + where)
                    .exception();
        say.accept("only the steps that mpirun and srun start run in " + where
                + "; all else runs on this machine's own system");
    }

    /** The offer of that name, or else the image at that path. */
    public Image named(String word, Path directory, Map<String, String> environment, Consumer<String> say) {
        List<Image> offered = policy.current().offers().stream()
                .filter(image -> image.name().equals(word))
                .toList();
        if (!offered.isEmpty())
            return offers().filter(offered::contains).findFirst().orElseThrow(() -> notFor(offered));
        Path source = Program.resolve(directory, word).orElse(directory);
        Image image = roots.images
                .read(word, source, SoftwareFinder.homeOf(environment), arch()::equals, say)
                .get(0)
                .image()
                .named(Text.printable(word), null);
        return withApptainersVariables(image, directory, environment);
    }

    /** The image for {@code arch} that goes with that of {@code spec}, which {@code call} has led to. */
    public Optional<Image> counterpart(JobCall call, JobSpec spec, String arch, Consumer<String> say) {
        Image own = spec.image().orElseThrow();
        List<Image> offered = policy.current().offers();
        if (own.offeredBy() != null || call.image() == null)
            return offered.stream()
                    .filter(image ->
                            image.name().equals(own.name()) && image.arch().equals(arch) && offered.contains(own))
                    .findFirst();
        Path source =
                Program.resolve(spec.origin().submitDirectory(), call.image()).orElseThrow();
        return roots.images.readIfFor(call.image(), source, arch, say).map(image -> image.named(own.name(), null));
    }

    /** For a command that names none. */
    public Image newestOffer() {
        List<Image> all = policy.current().offers();
        if (all.isEmpty())
            throw Failure.cannot(
                            "there is no software for a shell",
                            "the pool has no offer",
                            "ask the pool's owner to run `potluck offer`, or name an image with --image")
                    .exception();
        return offers().findFirst().orElseThrow(() -> notFor(all));
    }

    private FailureException notFor(List<Image> offered) {
        return Failure.cannot(
                        "this machine cannot use the offer " + offered.get(0).name(),
                        "it is for "
                                + offered.stream().map(Image::arch).distinct().collect(Collectors.joining(" and "))
                                + ", and this machine is " + arch(),
                        "ask the pool's owner to offer an image for " + arch() + " too")
                .exception();
    }

    /** Apptainer keeps them in scripts, which its own starter reads. */
    Image withApptainersVariables(Image image, Path directory, Map<String, String> environment) {
        SystemRoot system = roots.of(Roots.Setting.of(image, directory, environment));
        if (!image.arch().equals(arch()) || !system.isProgram(SIF_EXEC)) return image;
        roots.requireSandbox(image.name());
        Map<String, String> variables = ofApptainer.get(image.id());
        if (variables != null) return image.with(variables);
        ProcessSpec listing = ProcessSpec.of(List.of(SIF_EXEC.toString(), "env"))
                .variables(Map.of("PATH", Commands.SYSTEM_PATH))
                .build();
        Commands.Result listed = system.run(listing, null, Commands.DEADLINE);
        if (!listed.succeeded())
            throw Failure.cannot(
                            "cannot set up the variables of " + image.name(),
                            listed.output(),
                            "mend the image's %environment")
                    .exception();
        variables = ImageStore.variablesIn(
                listed.output().replace(Sandbox.NATIVE + ":", "").lines());
        ofApptainer.put(image.id(), variables);
        return image.with(variables);
    }

    private JobSpec withOfferIfLacking(JobSpec spec, boolean hasBuild, Consumer<String> say) {
        if (policy.current().offers().isEmpty()
                || spec.task().startsSteps()
                || spec.files().noSoftware()) return spec;
        String lack = lackOf(spec, hasBuild).orElse(null);
        if (lack == null) return spec;
        for (Image offer : offers().toList()) {
            roots.requireSandbox("the offer " + offer.name());
            JobSpec offered = spec.with(JobSpec.Sandboxing.of(offer, null));
            if (lackOf(offered, hasBuild).isPresent()) continue;
            say.accept("using the pool's offer " + offer.name() + ", since this machine " + lack);
            return offered;
        }
        if (offers().findAny().isEmpty())
            say.accept("the pool's offers are of no use here, since none is for " + arch());
        return spec;
    }

    /** What the job's software lacks for it, in words that follow "this machine". A mistake that no software mends is no lack. */
    private Optional<String> lackOf(JobSpec spec, boolean hasBuild) {
        SystemRoot system = roots.of(spec);
        Map<String, String> environment = new JobEnvironment(spec, spec.origin().environment(), "").local();
        if (hasBuild)
            return Optional.of("has no mpicc")
                    .filter(any -> system.find("mpicc", environment.getOrDefault("PATH", Commands.SYSTEM_PATH))
                            .isEmpty());
        return Stream.concat(
                        Stream.of(spec.task().command()),
                        spec.task().parts().stream().skip(1).map(ProgramPart::command))
                .flatMap(command -> lackOf(system, spec, environment, command).stream())
                .findFirst();
    }

    private static Optional<String> lackOf(
            SystemRoot system, JobSpec spec, Map<String, String> environment, List<String> command) {
        Path directory = spec.origin().directory();
        String name = command.get(0);
        Optional<Path> file = Program.resolve(directory, name).filter(system::exists);
        if (name.contains("/") && !name.startsWith("/") && file.isEmpty()) return Optional.empty();
        Optional<SourceFile> source = SourceFile.find(system, name, directory);
        try {
            if (source.isPresent())
                return Optional.of("has no compiler for " + name)
                        .filter(any -> !source.get()
                                .canCompile(
                                        system,
                                        directory,
                                        environment,
                                        spec.launch().mpi()));
            Inspection job = new Inspector(system, directory, environment)
                    .inspect(command, spec.launch().mpi());
            return Optional.of("has no mpi4py")
                    .filter(any -> job.program().isPython()
                            && job.mpi4py() == null
                            && job.text(command).contains("mpi4py"));
        } catch (FailureException e) {
            if (e.failure().status() == ExitStatus.TRY_AGAIN) throw e;
            if (source.isPresent()) return Optional.of("has no compiler for " + name);
            return Optional.of(
                    file.isEmpty() && e.failure().status() == ExitStatus.NOT_FOUND
                            ? "has no " + name
                            : "lacks what " + name + " needs");
        }
    }
}
