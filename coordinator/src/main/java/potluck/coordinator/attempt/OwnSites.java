package potluck.coordinator.attempt;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.core.reservation.Attempt;
import potluck.node.jobnet.PortLeases;
import potluck.node.process.JobGpus;
import potluck.node.process.JobHosts;
import potluck.node.process.JobProcesses;
import potluck.node.process.NodeStep;
import potluck.node.process.StepSite;
import potluck.node.process.Supervision;
import potluck.node.process.Supervisors;
import potluck.node.reservation.SlotGrants;
import potluck.platform.RawPaths;
import potluck.platform.Resources;
import potluck.platform.host.Gpu;
import potluck.platform.host.Gpus;
import potluck.platform.time.Clock;
import potluck.protocol.job.JobCommand;
import potluck.protocol.job.OutageTerms;
import potluck.protocol.job.StepOrder;
import potluck.protocol.process.ProcessSpec;

/** Decides how the steps of this node's own jobs run here: as the user, with no sandbox. */
public final class OwnSites {
    private final Clock clock;
    private final Supervisors supervisors;
    private final SlotGrants grants;
    private final PortLeases ports;
    private final Gpus gpus;

    public OwnSites(Clock clock, Supervisors supervisors, SlotGrants grants, PortLeases ports, Gpus gpus) {
        this.gpus = gpus;
        this.clock = clock;
        this.supervisors = supervisors;
        this.grants = grants;
        this.ports = ports;
    }

    /**
     *
     * @param network the location of the step's own network, if it has one
     * @param framesHad negative unless the step's processes run already
     */
    OwnSite siteFor(Attempt attempt, int step, @Nullable String network, OutageTerms outages, long framesHad) {
        return new OwnSite(attempt, step, network, outages, framesHad);
    }

    /** That attempt is over. */
    void release(Attempt attempt) {
        grants.endEmpty(attempt);
    }

    void discard(Attempt attempt) {
        supervisors.discard(attempt);
    }

    final class OwnSite implements StepSite {
        private final Attempt attempt;
        private final int step;
        private final long framesHad;

        private final @Nullable String network;
        private final OutageTerms outages;
        private final Resources held = new Resources();
        private @Nullable Path directory;
        private volatile List<Integer> processors = List.of();

        private OwnSite(Attempt attempt, int step, @Nullable String network, OutageTerms outages, long framesHad) {
            this.step = step;
            this.framesHad = framesHad;
            this.attempt = attempt;

            this.network = network;
            this.outages = outages;
        }

        /** The step's own, which is made when it is first needed. */
        synchronized Path directory() throws IOException {
            if (directory == null)
                directory = outages.kept() ? supervisors.keptDirectory(attempt, step) : supervisors.newDirectory();
            return directory;
        }

        /** The first of some ports that are the step's until it ends. */
        int meetingPort() {
            return held.add(ports.takeForMeeting()).port();
        }

        @Override
        public JobProcesses open(StepOrder.Setup setup, NodeStep.Listener listener, Consumer<Failure> onExcess)
                throws IOException {
            Optional<SlotGrants.Grant> grant = grants.find(attempt);
            // A launcher with no slot here has no lease to go by.
            LongSupplier leaseLeft = grant.isPresent()
                    ? grant.get().leaseLeft(clock)
                    : outages.patienceMillis() > 0 ? outages::patienceMillis : null;
            List<Supervisors.RankGroup> ranks = JobHosts.preloaded(
                    Supervisors.RankGroup.at(RawPaths.text(directory()), setup.ranks(), List.of(), List.of()),
                    directory(),
                    setup.addresses());
            List<Gpu> reserved = gpus.at(grant.map(SlotGrants.Grant::gpus).orElse(List.of()));
            // Without any, it has the GPUs that the user's other programs have.
            JobProcesses processes = supervisors.open(
                    directory(),
                    reserved.isEmpty() ? ranks : new JobGpus(gpus, reserved).shownTo(ranks, setup.gpusPerRank(), false),
                    listener,
                    new Supervision(leaseLeft, outages.kept(), framesHad));
            if (outages.kept()) grant.ifPresent(SlotGrants.Grant::outlivesAgent);
            Runnable kill = () -> processes.stop(Duration.ZERO);
            if (grant.isPresent() && !grant.get().onEnd(kill)) kill.run();
            grant.ifPresent(own -> held.add(() -> own.forget(kill)));
            processors = grant.map(SlotGrants.Grant::processors).orElse(List.of());
            return processes;
        }

        @Override
        public ProcessSpec specOf(JobCommand command) throws IOException {
            PortLeases.Lease taken = held.add(ports.takeFor(command));
            return command.at(RawPaths.text(directory()), taken.port(), List.of())
                    .processors(processors)
                    .network(network)
                    .build();
        }

        @Override
        public boolean resumes() {
            return framesHad >= 0;
        }

        @Override
        public Optional<String> whyStopped() {
            return Optional.of("its agent stalled for longer than the job's lease");
        }

        @Override
        public void close() {
            held.close();
        }
    }
}
