package potluck.agent;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.Text;
import potluck.core.reservation.ResourceVector;
import potluck.mesh.identity.Credential;
import potluck.mesh.identity.Identity;
import potluck.mesh.identity.Owner;
import potluck.mesh.identity.Policy;
import potluck.mesh.identity.PolicyStore;
import potluck.mesh.identity.SignedPolicy;
import potluck.mesh.membership.Membership;
import potluck.mesh.membership.NodeInfo;
import potluck.mesh.membership.Roster;
import potluck.mesh.network.Listener;
import potluck.mesh.network.Network;
import potluck.mesh.network.Scope;
import potluck.mesh.network.Transport;
import potluck.node.process.JobNamespaces;
import potluck.node.process.Sandbox;
import potluck.platform.Release;
import potluck.platform.host.Cores;
import potluck.platform.host.Gpu;
import potluck.platform.host.Gpus;
import potluck.platform.host.Machine;
import potluck.platform.host.Nvidia;
import potluck.platform.settings.Labels;
import potluck.platform.settings.Settings;
import potluck.platform.settings.SettingsFile;
import potluck.platform.state.Home;
import potluck.platform.state.StateFile;
import potluck.platform.time.Scheduler;
import potluck.protocol.local.StartRequest;

/**
 * The first half of an agent's start: checks the settings, takes a port and finds the pool. All that can fail on
 * bad input happens here, before anything is written.
 */
final class Startup {
    final SettingsFile settingsFile;
    final Settings settings;
    final Enrolment enrolment;
    final Cores cores = Cores.ofThisProcess();
    final PolicyStore policy;
    final Transport transport;
    final Roster roster;
    final Membership membership;
    final String wantedName;
    final boolean wasPaused;
    final Gpus gpus = Nvidia.ofThisMachine().find();
    final List<Integer> lentGpus;
    final @Nullable Sandbox sandbox;
    final List<String> notices = new ArrayList<>();

    Startup(Home home, StartRequest request, Scheduler scheduler, Surroundings surroundings) {
        settingsFile = SettingsFile.read(home.settingsFile());
        settingsFile.apply(request.options());
        settings = settingsFile.settings();
        settings.share()
                .filter(share -> request.options().containsKey("share") && !Files.isDirectory(share))
                .ifPresent(share -> {
                    throw Failure.cannot(
                                    "cannot use --share " + share,
                                    "there is no such directory",
                                    "mount or make it first, or pass --share '' to do without")
                            .exception();
                });
        lentGpus = lentGpus(request.options().containsKey("gpus"));
        CompletableFuture<Machine> machine =
                scheduler.call(() -> surroundings.machine().apply(cores));
        CompletableFuture<Optional<Sandbox>> trial = scheduler.call(() -> settings.sandbox()
                ? Optional.of(new Sandbox(List.of(
                        Path.of(System.getenv().getOrDefault("HOME", "/root")),
                        home.stateDir(),
                        home.cacheDir(),
                        home.runtimeDir())))
                : Optional.empty());
        CompletableFuture<Optional<Failure>> overlayTrial = scheduler.call(() -> JobNamespaces.networkProblem(home));
        CompletableFuture<Optional<Failure>> mountTrial = scheduler.call(() -> JobNamespaces.mountProblem(home));
        enrolment = Enrolment.of(home, request);
        Identity identity = enrolment.identity();
        policy = loadPolicy(home);
        Optional<NodeMemory> memory =
                enrolment.isNew() ? Optional.empty() : StateFile.readIfSound(home.nodeFile(), NodeMemory.class);
        wasPaused = memory.map(NodeMemory::paused).orElse(false);

        Scope scope = new Scope(settings);
        Network network = surroundings.network();
        scope.check(network.interfaces());
        Listener listener = new Listener(network, scope, settings.port(), memory.map(NodeMemory::port), scheduler);
        transport = new Transport(listener, identity, policy, scheduler);
        if (!enrolment.isNew()) transport.book().load(home.peersFile());
        sandbox = trial.join().orElse(null);
        wantedName = settings.name().orElse(Labels.from(machine.join().hostname()));
        roster = new Roster(describe(identity, machine.join(), overlayTrial.join(), mountTrial.join()));
        membership = new Membership(identity, transport, roster, policy, settings.peers(), scheduler);

        Membership.Survey survey = survey();
        Optional<NodeMemory> named =
                memory.filter(each -> each.wantedName().equals(wantedName) && Labels.isValid(each.name()));
        String name = named.map(NodeMemory::name).orElseGet(() -> survey.freeName(wantedName));
        int slots = slots(survey);
        roster.changeSelf(
                self -> self.named(name, named.map(NodeMemory::seniority).orElse(survey.seniority()))
                        .lending(slots, NodeInfo.READY));
        if (!name.equals(wantedName)) notices.add("the name " + wantedName + " is taken, so this node is " + name);
    }

    /** A choice that was only remembered must not keep a machine from starting after a GPU has gone. */
    private List<Integer> lentGpus(boolean wasTyped) {
        Optional<Set<Integer>> wanted = settings.gpus();
        List<Integer> lent = gpus.indexesOf(
                number -> wanted.map(numbers -> numbers.contains(number)).orElse(true));
        if (lent.size() < wanted.map(Set::size).orElse(1)) {
            Failure lack = gpus.problems().stream()
                    .findFirst()
                    .orElseGet(() -> Failure.cannot(
                            "cannot lend those GPUs",
                            gpus.usable().isEmpty()
                                    ? "no GPU with NVIDIA's driver was found"
                                    : "this machine has only "
                                            + gpus.usable().stream()
                                                    .map(gpu -> gpu.number() + " (" + gpu.model() + ")")
                                                    .collect(Collectors.joining(", ")),
                            "see what `nvidia-smi -L` lists, or pass --gpus none"));
            if (wasTyped) throw lack.exception();
            notices.add(lack.problem() + ", since " + lack.cause());
        }
        if (wasTyped && !lent.isEmpty())
            notices.add(
                    "this node lends " + Text.count(lent.size(), "GPU")
                            + "; a job that has one talks to its driver in the kernel, so a fault there could let it out of the sandbox");
        if (lent.isEmpty()
                || lent.size() == gpus.usable().size()
                || gpus.usable().stream().map(Gpu::devices).distinct().count() > 1) return lent;
        throw Failure.cannot(
                        "cannot lend only some of the GPUs",
                        "under WSL2, one device leads to all of them",
                        "pass --gpus all or --gpus none")
                .exception();
    }

    private PolicyStore loadPolicy(Home home) {
        Identity identity = enrolment.identity();
        PolicyStore store = new PolicyStore(identity);
        Owner newOwner = enrolment.newOwner();
        if (newOwner != null)
            store.offer(newOwner.sign(Policy.first(identity.credential().node())));
        // Starting without it would let evicted nodes back in until a peer is met, so the user decides that.
        if (!enrolment.isNew())
            StateFile.read(
                            home.policyFile(),
                            SignedPolicy.class,
                            "delete it, and this node fetches the policy from its peers")
                    .ifPresent(store::offer);
        if (!store.current().admits(identity.credential()))
            throw store.current().refusal(identity.credential()).exception();
        return store;
    }

    private NodeInfo describe(
            Identity identity, Machine machine, Optional<Failure> overlayProblem, Optional<Failure> mountProblem) {
        Credential credential = identity.credential();
        NodeInfo.Fixed fixed = new NodeInfo.Fixed(
                credential.node(),
                ThreadLocalRandom.current().nextInt(),
                credential.invite(),
                Release.version(),
                settings.ports().orElse(null),
                machine,
                settings.tags(),
                settings.sandbox() && (sandbox == null || sandbox.problem().isEmpty()),
                settings.isolatesGuests(),
                overlayProblem.orElse(null),
                mountProblem.orElse(null),
                new NodeInfo.GpuFacts(
                        gpus.at(lentGpus).stream().map(Gpu::model).toList(),
                        gpus.usable().size(),
                        gpus.driver(),
                        gpus.problems()));
        return new NodeInfo(
                fixed,
                0,
                wantedName,
                0,
                NodeInfo.Networks.of(transport),
                ResourceVector.ofMemory(settings.memory(machine.memory())).withGpus(lentGpus.size()),
                NodeInfo.READY);
    }

    /** A start that fails here gives up its port, even if the process goes on. */
    private Membership.Survey survey() {
        try {
            return membership.survey(enrolment.addresses(), enrolment.isJoining());
        } catch (FailureException e) {
            membership.close();
            transport.close();
            throw e;
        }
    }

    private int slots(Membership.Survey survey) {
        Optional<Failure> noSandbox = Optional.ofNullable(sandbox).flatMap(Sandbox::problem);
        if (noSandbox.isPresent() && settings.slots().orElse(1) > 0) {
            Failure problem = noSandbox.get();
            notices.add(
                    "this node lends no slots, since " + problem.problem() + "\n  cause:  " + problem.cause()
                            + "\n  remedy: " + problem.remedy().replace("\n", "\n          ")
                            + ";\n          or let jobs read and change your files: `potluck stop`, then `potluck start --no-sandbox`");
            return 0;
        }
        Optional<Failure> noNetwork = roster.self().overlayProblem().filter(problem -> settings.isolatesGuests());
        if (noNetwork.isPresent()) {
            notices.add("this node lends no slots, since it cannot keep jobs off its networks\n  cause:  "
                    + noNetwork.get().cause() + "\n  remedy: " + noNetwork.get().remedy()
                    + ";\n          or start it with --guest-network host");
            return 0;
        }
        if (settings.slots().isEmpty() && survey.machineLendsAlready()) {
            notices.add("another agent lends this machine's cores, so this one lends none; --slots N changes that");
            return 0;
        }
        return settings.slots().orElse(cores.count());
    }
}
