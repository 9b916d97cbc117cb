package potluck.agent.job.attempt;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import potluck.agent.jobnet.OverlayEnd;
import potluck.agent.jobnet.PortLeases;
import potluck.agent.process.JobProcesses;
import potluck.agent.process.Supervision;
import potluck.agent.process.Supervisors;
import potluck.agent.reservation.SlotGrants;
import potluck.core.Ending;
import potluck.core.reservation.Attempt;
import potluck.platform.RawPaths;
import potluck.platform.Resources;
import potluck.platform.time.Clock;
import potluck.protocol.job.JobCommand;
import potluck.protocol.job.JobProtocol;
import potluck.protocol.job.OutageTerms;

/** Starts the processes of this node's own jobs. They run as the user, with no sandbox. */
public final class LocalLauncher {
    private final Clock clock;
    private final Supervisors supervisors;
    private final SlotGrants grants;
    private final PortLeases ports;

    public LocalLauncher(Clock clock, Supervisors supervisors, SlotGrants grants, PortLeases ports) {
        this.clock = clock;
        this.supervisors = supervisors;
        this.grants = grants;
        this.ports = ports;
    }

    /** Where another agent of this machine lends some of the slots, their cores are not known here, so it is not {@code pinned}. */
    LocalStep open(
            Attempt attempt,
            List<JobProtocol.Ranks> ranks,
            boolean pinned,
            Map<String, Path> preloads,
            @Nullable OverlayEnd overlay,
            OutageTerms outages,
            JobProcesses.Listener listener)
            throws IOException {
        Path directory = outages.kept() ? supervisors.keptDirectory(attempt) : supervisors.newDirectory();
        // LD_PRELOAD cannot hold a space or a colon, which the path of the cache may have.
        if (!outages.resumes()) {
            for (Map.Entry<String, Path> library : preloads.entrySet())
                Files.createSymbolicLink(directory.resolve(library.getKey()), library.getValue());
        }
        String root = RawPaths.text(directory);
        Optional<SlotGrants.Grant> grant = grants.find(attempt);
        // A launcher with no slot here has no lease to go by.
        LongSupplier leaseLeft = grant.isPresent()
                ? grant.get().leaseLeft(clock)
                : outages.patienceMillis() > 0 ? outages::patienceMillis : null;
        JobProcesses processes = supervisors.open(
                directory,
                Supervisors.RankGroup.at(root, ranks, List.of()),
                listener,
                new Supervision(leaseLeft, outages.kept(), outages.framesHad()));
        if (outages.kept()) grant.ifPresent(SlotGrants.Grant::outlivesAgent);
        Runnable kill = () -> processes.stop(Duration.ZERO);
        if (grant.isPresent() && !grant.get().onEnd(kill)) kill.run();
        List<Integer> processors =
                grant.filter(own -> pinned).map(SlotGrants.Grant::processors).orElse(List.of());
        LocalStep step = new LocalStep(processes, root, processors, overlay == null ? null : overlay.location());
        grant.ifPresent(own -> step.held.add(() -> own.forget(kill)));
        return step;
    }

    void discard(Attempt attempt) {
        supervisors.discard(attempt);
    }

    /** One step's part on this machine. */
    final class LocalStep implements Closeable {
        private final JobProcesses processes;
        private final String root;
        private final List<Integer> processors;
        private final @Nullable String network;
        private final Resources held = new Resources();

        private LocalStep(JobProcesses processes, String root, List<Integer> processors, @Nullable String network) {
            this.network = network;
            this.processes = processes;
            this.root = root;
            this.processors = processors;
        }

        JobProcesses processes() {
            return processes;
        }

        Path writeHostfile(String text) throws IOException {
            return Files.writeString(RawPaths.of(root).resolve("hostfile"), text);
        }

        CompletableFuture<Ending> start(JobCommand command, Consumer<String> onWords) throws IOException {
            PortLeases.Lease taken = held.add(ports.takeFor(command));
            return processes.start(
                    command.at(root, taken.port(), List.of())
                            .processors(processors)
                            .namespaces(network)
                            .build(),
                    onWords);
        }

        /** Returns when the processes are gone and their output is passed on. */
        void finish(Duration grace) {
            processes.stop(grace);
            processes.drain();
        }

        @Override
        public void close() {
            processes.close();
            held.close();
        }
    }
}
