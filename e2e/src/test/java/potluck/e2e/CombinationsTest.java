package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Each kind of job with each kind of files, network, launch and fault. The long run covers every pair of those, and the
 * usual one the first few combinations. {@code -Dpotluck.seed} draws others.
 */
class CombinationsTest extends SharedPool {
    private static final int USUAL_COUNT = 4;
    private static final int STEPS = 70;
    /** Does what {@code steady.c} does, without MPI. */
    private static final String PLAIN = """
            #!/bin/sh
            for step in $(seq $1); do echo rank $POTLUCK_RANK step $step sum $((step * (step + 1) / 2)); sleep 0.05; done
            echo $(($1 * ($1 + 1) / 2)) >sum.$POTLUCK_RANK
            """;

    enum Kind {
        RUN("potluck run %s %s >out"),
        ALLOC("potluck alloc %s srun %s >out"),
        DETACHED("potluck run --detach --output out %s %s"),
        ARRAY("potluck run --detach --array 1 --output out %s %s"),
        SCRIPT("printf '#!/bin/sh\\nsrun %2$s\\n' >job.sh; potluck batch --output out --error err %1$s job.sh");

        final String command;

        Kind(String command) {
            this.command = command;
        }

        boolean isDetached() {
            return this != RUN && this != ALLOC;
        }
    }

    enum Workspace {
        USUAL("--no-live"),
        COPIES("--copy --no-software"),
        LIVE("--live --no-software"),
        SHARED("--shared-dir --no-software");

        final String option;

        Workspace(String option) {
            this.option = option;
        }
    }

    enum Network {
        DIRECT,
        OVERLAY
    }

    enum Launch {
        NO_MPI("./plain"),
        SERVED_PMI("/srv/lab/steady.openmpi"),
        HYDRA("/srv/lab/steady.mpich"),
        ORTED("/srv/lab/steady.orted");

        final String program;

        Launch(String program) {
            this.program = program;
        }
    }

    enum Fault {
        NONE,
        OUTAGE,
        WORKER_CRASHES,
        WORKER_RESTARTS,
        SUBMITTER_CRASHES
    }

    @Override
    Lab form() {
        return Lab.pool(2);
    }

    static Stream<Arguments> combinations() {
        List<List<Object>> factors = Stream.of(
                        Kind.values(), Workspace.values(), Network.values(), Launch.values(), Fault.values())
                .map(values -> List.<Object>copyOf(List.of(values)))
                .toList();
        return Pairs.covering(factors, Long.getLong("potluck.seed", 1)).stream()
                .limit(Lab.FULL ? Long.MAX_VALUE : USUAL_COUNT)
                .map(row -> Arguments.of(row.toArray()));
    }

    @ParameterizedTest(name = "{0} {1} {2} {3} {4}")
    @MethodSource("combinations")
    void aJobGivesTheRightResultOrSaysWhyNot(Kind kind, Workspace files, Network network, Launch launch, Fault fault)
            throws InterruptedException {
        String directory = submitter.ok("mktemp -d -p ~");
        submitter.write(directory + "/plain", PLAIN);
        String options = "-n 2 --patience 1m %s %s --network %s"
                .formatted(
                        kind == Kind.ALLOC ? "" : "--retries 1",
                        files.option,
                        network.name().toLowerCase(Locale.ROOT));
        Running command = submitter.start("cd " + directory + "; chmod +x plain; "
                + kind.command.formatted(options, launch.program + " " + STEPS));
        if (kind == Kind.ARRAY && files == Workspace.SHARED) {
            command.finish()
                    .refused(2, "--array cannot go with", "--shared-dir")
                    .within(5);
            return;
        }
        Lab.eventually(
                40,
                () -> assertThat(
                                submitter.run("cat " + directory + "/{out,err}").out())
                        .as(() -> command.isAlive() ? "" : command.finish().toString())
                        .contains("rank 1 step 3 "));
        String id = submitter.lastJob().get("id").asText();
        strike(fault);
        Result ended = command.finish();
        Lab.awaitPool(2, lab.hosts);

        boolean goesOn = fault == Fault.NONE
                || fault == Fault.OUTAGE
                || (files == Workspace.COPIES && network == Network.DIRECT);
        // The command of `alloc` runs once, and a job that a command waits for ends with its own agent.
        if ((kind == Kind.ALLOC && !goesOn) || (fault == Fault.SUBMITTER_CRASHES && !kind.isDetached())) {
            ended.exited(75).said("agent");
            Lab.assertIdle(15, lab.hosts);
            return;
        }
        ended.succeeded();
        Steady job = new Steady(submitter, directory, id, STEPS).succeeds();
        if (goesOn) job.isExact(2);
        else job.endsExact(2);
    }

    private void strike(Fault fault) throws InterruptedException {
        Host worker = lab.host(1);
        switch (fault) {
            case NONE -> {}
            case OUTAGE -> {
                worker.control("unplug");
                try {
                    Thread.sleep(Lab.FULL ? 12_000 : 3_000);
                } finally {
                    worker.control("plug");
                }
            }
            case WORKER_CRASHES -> crash(worker);
            case WORKER_RESTARTS -> worker.ok("potluck restart");
            case SUBMITTER_CRASHES -> crash(submitter);
        }
    }

    private static void crash(Host host) {
        host.ok("kill -KILL " + host.agent() + "; sleep 1; potluck start");
    }
}
