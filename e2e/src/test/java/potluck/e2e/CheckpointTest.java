package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The manual's recipes, with programs that we did not write. */
class CheckpointTest {
    private static final String LOCAL = "mpiexec.openmpi --oversubscribe --mca btl self,vader -n 2 ";

    @Test
    @Tag("full")
    void lammpsEndsInTheSameStateWhileItsVolunteersAreReplaced() {
        try (Lab lab = Lab.up(5).form("--slots 1", 3)) {
            Host submitter = lab.host(1);
            submitter.ok("mkdir calm moved");
            submitter.write("calm/start.in", """
                    lattice fcc 1.0
                    region box block 0 14 0 14 0 14
                    create_box 1 box
                    create_atoms 1 box
                    mass 1 1
                    velocity all create 0.5 1234 loop geom
                    """);
            submitter.write("calm/crystal.in", """
                    if "$(is_file(state))" then "read_restart state" else "include start.in"
                    pair_style lj/cut 2.5
                    pair_coeff 1 1 1 1
                    neigh_modify every 1 delay 0 check yes
                    timestep 0.001
                    thermo_style custom step ke pe press
                    thermo 50
                    thermo_modify flush yes
                    fix move all nve
                    variable stop equal is_file(stop)
                    fix save all halt 10 v_stop == 1 error continue
                    run 5000 upto
                    write_restart state.new
                    shell mv state.new state
                    if "$(step) == 5000" then "shell touch done"
                    run 0
                    print "$(step) $(ke:%.14f) $(pe:%.14f) $(press:%.14f)" file result
                    """);
            submitter.write("moved/job.sh", """
                    #!/bin/bash
                    #POTLUCK -n 2:3 --checkpoint-signal B:USR1@60s --output out
                    rm -f stop
                    trap 'touch stop' USR1
                    mpirun lmp -in crystal.in -log log.$POTLUCK_ATTEMPT &
                    wait $! || wait $! || exit
                    [ ! -e done ] || touch "$POTLUCK_FINISHED"
                    """);
            submitter.ok("cp calm/*.in moved; cd calm; " + LOCAL + "lmp -in crystal.in");

            String id = submitter.ok("cd moved; potluck batch job.sh");
            for (int attempt = 0; attempt < 3; attempt++) {
                String log = "moved/log." + attempt;
                Lab.eventually(90, () -> submitter.ok("grep -A2 '^ *Step' " + log + " | tail -n +3 | grep -q ."));
                lab.host(2 + attempt).run("potluck leave").succeeded().said("to save itself, and moves");
                if (attempt < 2) lab.join(lab.host(4 + attempt), "--slots 1");
            }
            assertThat(submitter.run("potluck wait " + id).status())
                    .as(() -> submitter.ok("potluck logs " + id + " 2>&1 | tail -40"))
                    .isZero();

            String[] calm = submitter.ok("cat calm/result").split(" ", -1);
            String[] moved = submitter.ok("cat moved/result").split(" ", -1);
            assertThat(moved[0]).isEqualTo("5000");
            for (int i = 1; i < calm.length; i++)
                assertThat(Double.parseDouble(moved[i])).isCloseTo(Double.parseDouble(calm[i]), within(1e-8));
            assertThat(submitter.lastJob().get("attempt").asInt()).isEqualTo(3);
            assertThat(submitter.ok("cat moved/log.3")).contains("read_restart");
        }
    }

    @Test
    @Tag("full")
    void openFoamWritesOnItsSignalAndGoesOnFromThere() {
        try (Lab lab = Lab.up(3).form("--slots 1")) {
            Host submitter = lab.host(1);
            String id = submitter.ok("""
                    export WM_PROJECT_DIR=/usr/share/openfoam
                    cp -r /usr/share/doc/openfoam-examples/examples/incompressible/icoFoam/cavity/cavity .; cd cavity
                    echo 'FoamFile { version 2.0; format ascii; class dictionary; object decomposeParDict; }
                    numberOfSubdomains 2; method simple; coeffs { n (2 1 1); }' >system/decomposeParDict
                    sed -i 's/^startFrom .*/startFrom latestTime;/; s/^endTime .*/endTime 15;/; s/^writeInterval .*/writeInterval 3000;/' system/controlDict
                    echo 'OptimisationSwitches { stopAtWriteNowSignal 10; }' >>system/controlDict
                    { blockMesh; decomposePar; } >log
                    potluck run --detach --live -n 2 --checkpoint-signal USR1 --output out icoFoam -parallel
                    """);
            Lab.eventually(90, () -> submitter.ok("grep -q '^Time = 0.1$' cavity/out"));
            lab.host(submitter.ok("potluck why " + id).contains("h2:") ? 2 : 3).ok("potluck pause --now");

            submitter.ok("potluck wait " + id + "; ls cavity/processor1/15/U");
            assertThat(submitter.lastJob().get("attempt").asInt()).isEqualTo(1);
            assertThat(submitter.ok("grep '^Time = ' cavity/out").lines())
                    .hasSize(3000)
                    .doesNotHaveDuplicates();
        }
    }

    @Test
    void theCoursesProgramGivesTheSameAnswerHoweverOftenItMoves() {
        try (Lab lab = Lab.pool(2)) {
            Host student = lab.host(2);
            student.ok("cp -r /srv/lab/lib/potluck/examples course; cd course; make collatz");
            // An attempt computes for one second, so the work must last several, however fast this machine is.
            String[] calm = student.ok("""
                    cd course
                    for ((limit = 5000000; ; limit *= 2)); do
                      SECONDS=0
                      answer=$(%sbin/collatz $limit)
                      ((SECONDS < 4)) || break
                    done
                    printf '%%s\\n' $limit "$answer"
                    """.formatted(LOCAL)).split("\n", -1);

            Result result = student.run(
                            "cd course; potluck run -n 2 --time 3s --checkpoint-signal USR1@2s bin/collatz " + calm[0])
                    .succeeded();
            assertThat(calm[1]).contains("takes the most steps");
            assertThat(result.out()).contains("Going on from", calm[1]);
        }
    }
}
