package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A researcher's night: all that can happen to a job that has been handed over happens to one. */
@Tag("full")
class NightTest {
    private static final String MD = """
   #!/bin/bash
   #POTLUCK -n 2 --checkpoint-signal B:USR1@20s --retries 3
   export OMP_NUM_THREADS=1
   # Each part begins where the last one's checkpoint is, so a part that was cut short leaves no trace.
   trap 'exit 0' USR1
   for part in 1 2 3 4 5 6; do
     [ ! -e part$part.done ] || continue
     mpirun gmx_mpi mdrun -s md.tpr -deffnm part$part -reprod -dlb no -nsteps 100 -noappend \\
       $([ $part = 1 ] || echo -cpi part$((part - 1)).cpt) >/dev/null 2>&1 || exit
     touch part$part.done; echo "part $part"; sleep ${PAUSE:-0}
   done
   cp part6.part0006.gro final.gro
   touch "${POTLUCK_FINISHED:-/dev/null}"
   """;
    private static final String ANALYSIS = """
   import numpy
   rows = [line[20:44].split() for line in open("final.gro").readlines()[2:-1]]
   numpy.savetxt("centre.txt", numpy.array(rows, float).mean(axis=0))
   """;

    private static void prepare(Host host) {
        host.slimDown("*/gromacs | */python3*");
    }

    @Test
    void theLaptopGetsWhatALocalRunGives() {
        try (Lab lab = Lab.up(4)) {
            Host laptop = lab.host(1);
            Host server = lab.host(2);
            List.of(laptop, server).forEach(NightTest::prepare);
            for (Host other : lab.hosts.subList(1, 4)) {
                other.overlay("/usr/bin");
                other.root("rm /usr/bin/gmx*; mount -t tmpfs tmpfs /usr/share/gromacs");
            }
            lab.create("--slots 0");
            lab.join(server, "--slots 0 --take-jobs");
            lab.join(lab.host(3), "--slots 1");
            lab.join(lab.host(4), "--slots 1");
            laptop.ok("""
     mkdir md; cd md
     printf '#include "oplsaa.ff/forcefield.itp"\\n#include "oplsaa.ff/spce.itp"\\n[ system ]\\nwater\\n[ molecules ]\\n' >topol.top
     printf '%s\\n' nsteps=600 dt=0.001 coulombtype=reaction-field rcoulomb=0.8 rvdw=0.8 nstenergy=10 nstcalcenergy=10 >md.mdp
     gmx solvate -cs spc216 -box 4 2.5 2.5 -o conf.gro -p topol.top; gmx grompp -f md.mdp -o md.tpr -maxwarn 2
     """);
            laptop.write("md/md.sh", MD);
            laptop.write("md/centre.py", ANALYSIS);
            laptop.ok(
                    "cp -r md local; cd local; mpirun() { mpiexec.openmpi -n 2 --oversubscribe \"$@\"; }; export -f mpirun; GMX_MAXBACKUP=-1 bash md.sh; /usr/bin/python3 centre.py");

            String md = laptop.ok(
                    "cd md; GMX_MAXBACKUP=-1 PAUSE=3 potluck batch --hand-to h2 --open-mode append -o md.out md.sh");
            String analysis = laptop.ok(
                    "cd md; potluck run --hand-to h2 --live --after " + md + " -n 1 /usr/bin/python3 centre.py");
            laptop.control("poweroff");

            String there = Host.STATE + "/taken/*/files/home/student/md/";
            Lab.eventually(60, () -> server.ok("ls " + there + "part1.done"));
            lab.host(3).ok("potluck stop; potluck start --slots 0");
            lab.host(4).ok("potluck stop; potluck start --slots 2");
            Lab.eventually(60, () -> server.ok("ls " + there + "part3.done"));
            assertThat(server.ok("ls " + there)).doesNotContain("final.gro");
            server.root("pkill -KILL -u student");
            server.ok("potluck start");
            Lab.eventually(120, () -> server.ok("ls " + there + "centre.txt"));

            laptop.control("boot");
            laptop.root("ip addr flush dev eth0; ip addr add 198.18.0.77/24 brd + dev eth0");
            laptop.ok("potluck start; potluck wait " + md + " " + analysis);
            laptop.ok(
                    "cmp md/final.gro local/final.gro; cmp md/centre.txt local/centre.txt; for f in local/*.edr; do cmp $f md/${f#*/}; done");
            assertThat(laptop.ok("ls md | grep -v '^md.out$'")).isEqualTo(laptop.ok("ls local"));
            assertThat(laptop.json("potluck jobs --all --json")
                            .get(0)
                            .get("attempt")
                            .asInt())
                    .isGreaterThanOrEqualTo(2);
        }
    }

    @Test
    void aLaptopBehindNatHandsOverLooksInAndGetsItsResults() {
        try (Lab lab = Lab.up(2)) {
            Host server = lab.host(1);
            Host laptop = lab.host(2);
            lab.hosts.forEach(NightTest::prepare);
            laptop.control("nat", "strict");
            lab.create("--slots 1 --take-jobs");
            lab.join(laptop, "--slots 2");
            String job = laptop.start(
                            "mkdir work; cd work; potluck run --hand-to any --live -n 1 sh -c 'echo ready; sleep 8; hostname >where'")
                    .finish(Duration.ofMinutes(3))
                    .succeeded()
                    .text();
            Lab.eventually(
                    20, () -> assertThat(laptop.ok("potluck logs " + job)).contains("ready"));
            assertThat(laptop.ok("potluck restart >&2; timeout 40 potluck wait " + job + "; cat work/where"))
                    .isEqualTo(server.name());
            // The laptop's own slots would go off with it.
            String large = laptop.ok("cd work; potluck run --hand-to any --live -n 2 true");
            Lab.eventually(
                    20, () -> assertThat(laptop.ok("potluck why " + large)).contains("h2 has handed the job over"));
            laptop.ok("potluck cancel " + large);
        }
    }
}
