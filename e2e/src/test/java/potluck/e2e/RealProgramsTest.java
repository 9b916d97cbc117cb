package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Programs as Debian ships them, across hosts of which only the submitter has an MPI. */
class RealProgramsTest extends SharedPool {
    @Override
    Lab form() {
        Lab made = Lab.up(2);
        made.host(1).removeMpi();
        made.host(1).root("rm /usr/bin/hpcc /usr/bin/lmp /usr/lib/x86_64-linux-gnu/liblammps*");
        return made.form("--slots 1");
    }

    @AfterEach
    void noJobWasTakenForDeadlocked() {
        assertThat(submitter.ok("find " + Host.STATE + " -name deadlock.json")).isEmpty();
    }

    @Test
    void hpccPassesItsOwnChecks() {
        assertHpccPasses(submitter, 1, 2);
    }

    /** It has one value a line: here a matrix of 200, in blocks of 40, on that grid. */
    static String hpccInput(int rows, int columns) {
        return "- - HPL.out 8 1 200 1 40 0 1 %d %d 16.0 1 2 1 4 1 2 1 1 1 1 1 1 2 64 0 0 1 8 - 0 200 0 40 "
                .formatted(rows, columns)
                .replace(' ', '\n');
    }

    static void assertHpccPasses(Host submitter, int rows, int columns) {
        submitter.write("hpccinf.txt", hpccInput(rows, columns));
        submitter
                .start("potluck run -n %d --check --time 400s --input hpccinf.txt hpcc".formatted(rows * columns))
                .finish(Duration.ofMinutes(7))
                .succeeded();
        assertThat(submitter.ok("cat hpccoutf.txt"))
                .contains("Success=1", "CommWorldProcs=" + rows * columns, "HPL_N=200");
    }

    @Test
    void aNewcomersSlipsAreExplained() {
        submitter.ok("echo 'import mpi4py' >pi.py; chmod +x pi.py");
        submitter.run("potluck run -n 2 pi.py").refused(126, "python3 pi.py");
        submitter.run("potluck run -n 2 mpirun hpcc").refused(2, "leave out mpirun");
        submitter.run("potluck state").refused(2, "there is no command 'state'");
        assertThat(submitter.ok("mpi_submit --version")).isEqualTo(submitter.ok("potluck --version"));
    }

    @Test
    void theLaunchersLowLimitOnOpenFilesDoesNotReachTheRanks() {
        assertThat(submitter.ok("potluck run -n 2 sh -c 'ulimit -n'").lines())
                .hasSize(2)
                .containsOnly(submitter.ok("ulimit -Hn"));
    }

    @Test
    void lammpsGivesTheSameEnergyAsOnOneRank() {
        submitter.write("melt.in", melt(6));
        String alone = submitter.ok("lmp -in melt.in | grep '^energy'; rm melt.0.dump");
        assertThat(submitter.ok("potluck run -n 2 --check --time 120s lmp -in melt.in 2>&1"))
                .contains(alone, "on 2 procs", "found no mistake");
        assertThat(submitter.ok("ls melt.*.dump").lines()).containsExactly("melt.0.dump", "melt.1.dump");
    }

    /** An input for LAMMPS. */
    static String melt(int side) {
        return """
                lattice fcc 0.8
                region box block 0 SIDE 0 SIDE 0 SIDE
                create_box 1 box
                create_atoms 1 box
                mass 1 1.0
                velocity all create 2.0 1234 loop geom
                pair_style lj/cut 2.5
                pair_coeff 1 1 1.0 1.0
                fix 1 all nve
                run 40
                print "energy $(etotal:%.6f)"
                write_dump all atom melt.%.dump
                """.replace("SIDE", "" + side);
    }
}
