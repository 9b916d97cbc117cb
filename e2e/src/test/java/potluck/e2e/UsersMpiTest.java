package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What a user's own MPI, with the settings that they have always had, does on three nodes of one slot and three users. */
class UsersMpiTest extends SharedPool {
    @Override
    Lab form() {
        Lab fresh = Lab.up(3).form("--slots 1", 2);
        fresh.join(fresh.host(3), "--slots 1 " + Lab.LIKE_A_RECRUIT);
        fresh.host(2).ok("mkdir work");
        return fresh;
    }

    private Result inWork(String command) {
        return submitter.run("cd work; " + command);
    }

    static Stream<String> openMpis() {
        return Lab.allMpis().stream().filter(mpi -> mpi.startsWith("openmpi"));
    }

    static Stream<String> mpisWithMpiexec() {
        return Lab.allMpis().stream().filter(mpi -> !mpi.equals("intel"));
    }

    @ParameterizedTest
    @MethodSource("mpisWithMpiexec")
    void aRankOnAnotherNodeLearnsOfItselfWhatItWouldAtHome(String mpi) {
        String mpiexec =
                Lab.MPIS.contains(mpi) ? "/usr/bin/mpiexec." + mpi : "/opt/potluck-test/" + mpi + "/bin/mpiexec";
        String program = " -n 2 ./self one 'two three'";
        List<String> atHome = inWork("cp /srv/lab/self." + mpi + " self; " + mpiexec + program)
                .succeeded()
                .lines();

        for (String launcher : List.of("", "--mpi " + mpiexec))
            assertThat(inWork("potluck run --time 60s --live --exclude h3 " + launcher + program)
                            .succeeded()
                            .lines())
                    .contains("user=2002 student")
                    .containsExactlyInAnyOrderElementsOf(atHome);
    }

    @ParameterizedTest
    @MethodSource("openMpis")
    void aStandingChoiceOfInterfacesDoesNotHangTheJob(String mpi) {
        String run = " potluck run --time 30s -n 3 %s /srv/lab/act." + mpi;
        inWork("OMPI_MCA_btl_tcp_if_exclude=docker0,lo" + run.formatted("")).succeeded();
        inWork("OMPI_MCA_btl_tcp_if_include=eth0" + run.formatted("--network overlay"))
                .succeeded()
                .said("ignoring OMPI_MCA_btl_tcp_if_include");
        inWork(run.formatted("--mpiexec-arg=--mca --mpiexec-arg=btl_tcp_if_exclude --mpiexec-arg=lo"))
                .succeeded();
        submitter.ok(
                "mkdir -p .openmpi; printf '%s\\n' 'btl_tcp_if_exclude = docker0,lo' 'oob_tcp_if_exclude = docker0' 'coll_tuned_priority = 77' >.openmpi/mca-params.conf");
        try {
            assertThat(inWork(run.formatted("")).succeeded().err().lines())
                    .singleElement()
                    .asString()
                    .contains("h3 cannot show this machine's files");
            inWork("potluck run -n 3 sh -c 'echo $OMPI_MCA_coll_tuned_priority; exec $0 >/dev/null' /srv/lab/act."
                            + mpi)
                    .printed("77", "77", "77");
        } finally {
            submitter.ok("rm -r .openmpi");
        }
    }

    @Test
    void norDoesOneForMpich() {
        inWork("UCX_NET_DEVICES=wlan0 potluck run --time 30s -n 3 /srv/lab/act.mpich")
                .succeeded()
                .said("ignoring UCX_NET_DEVICES");
    }

    @ParameterizedTest
    @MethodSource("openMpis")
    void aChildFindsItsParentOnAnotherUsersNode(String mpi) {
        inWork("cp /srv/lab/boss.%s boss; potluck alloc -n 2 --exclude h3 --time 30s mpiexec -n 1 ./boss"
                        .formatted(mpi))
                .printed("got 8");
    }

    @Test
    void alsoOnANodeWithNoSandbox() {
        inWork("potluck alloc --no-live -n 2 --exclude h1 --time 30s mpiexec -n 1 /srv/lab/boss.openmpi")
                .printed("got 8");
    }

    @Test
    @Tag("full")
    void rmpiSpawnsItsSlavesOnOtherNodes() {
        submitter.write("work/slaves.R", """
                library(Rmpi)
                mpi.spawn.Rslaves(nslaves = 1, quiet = TRUE, needlog = FALSE)
                cat(unlist(mpi.remote.exec(mpi.get.processor.name())), "\\n", sep = "")
                invisible(mpi.close.Rslaves(dellog = FALSE))
                mpi.quit()
                """);
        inWork("potluck alloc -n 2 --exclude h3 --time 90s mpiexec -n 1 Rscript slaves.R")
                .printed("h1");
    }

    @Test
    void aLauncherUnderAnotherNameStillUsesTheJobsNodes() {
        inWork(
                        "ln -sf /usr/bin/orterun launch; potluck alloc -n 2 --exclude h3 sh -c 'for it in oshrun /usr/bin/oshrun ./launch; do $it hostname | sort | xargs; done'")
                .printed("h1 h2", "h1 h2", "h1 h2");
    }

    static Stream<String> allMpis() {
        return Lab.allMpis().stream();
    }

    @ParameterizedTest
    @MethodSource("allMpis")
    void noLauncherEndsTheOtherTasksOfSrunWhenOneFails(String mpi) {
        String prefix = Lab.MPIS.contains(mpi) ? "/usr/bin/mpiexec." + mpi : "/opt/potluck-test/" + mpi;
        submitter.write("work/task", "#!/bin/sh\n[ $SLURM_PROCID != 0 ] || kill -SEGV $$\nsleep 2.5; echo done\n");
        inWork("chmod +x task; potluck alloc -n 2 --exclude h3 --time 30s --mpi " + prefix
                        + " sh -c 'srun ./task; echo $?'")
                .printed("done", "139");
    }
}
