package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Right programs raise no alarm of a deadlock, however long their messages take. */
@Tag("full")
class SlowLinkTest extends SharedPool {
    @Override
    Lab form() {
        Lab made = WrongPrograms.pool();
        Host student = made.host(2);

        // So that only messages cross the slow link, and no MPI.
        for (String mpi : Lab.MPIS) student.ok("potluck run --each-node ./wrong." + mpi + " none");
        student.ok(
                "potluck run --each-node lmp -h; potluck run --each-node /usr/bin/python3 -c 'from mpi4py import MPI'");
        made.hosts.forEach(host -> host.limitRate("eth0", "1mbit"));
        return made;
    }

    @AfterEach
    void noJobWasTakenForDeadlocked() {
        assertThat(submitter.ok("find " + Host.STATE + " -name deadlock.json -print -delete"))
                .isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"mpich", "openmpi"})
    void oneLargeMessage(String mpi) {
        assertThat(submitter
                        .run("potluck run --each-node ./wrong." + mpi + " transfer")
                        .succeeded()
                        .took())
                .isGreaterThan(Duration.ofSeconds(20));
    }

    @Test
    void theCourse() {
        submitter
                .start("/srv/lab/lib/potluck/examples/check potluck run")
                .finish(Duration.ofMinutes(5))
                .succeeded();
    }

    @Test
    void lammps() {
        submitter.write("melt.in", RealProgramsTest.melt(10));
        assertThat(submitter.ok("potluck run --each-node lmp -in melt.in")).contains("on 2 procs for 40 steps");
    }

    /** Its tests of bandwidth would take hours here, so it is stopped. */
    @Test
    void hpcc() {
        submitter.write("hpccinf.txt", RealProgramsTest.hpccInput(1, 2));
        submitter
                .run("potluck run --each-node --time 90s --input hpccinf.txt --profile hpcc")
                .exited(124)
                .said("Profile of hpcc, with 2 ranks", "if there is only more work");
    }
}
