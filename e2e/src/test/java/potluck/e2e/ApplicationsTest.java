package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Programs that we did not write, with no option about files. The workers have none of them, and no MPI. */
@Tag("full")
class ApplicationsTest extends SharedPool {
    private static final String RUN = "potluck run --time 140s -n 3 ";
    private static final String LOCAL = "mpiexec.openmpi --oversubscribe --mca btl self,vader -n 3 ";

    @Override
    Lab form() {
        Lab made = Lab.up(3);
        for (Host worker : List.of(made.host(1), made.host(3))) {
            worker.removeMpi();
            worker.root(
                    "rm -r /usr/bin/{gmx*,pw.x,icoFoam,R*} /usr/share/{gromacs,espresso,openfoam} /usr/lib/R /usr/lib/python3/dist-packages/h5py*"
                            + " /usr/lib/x86_64-linux-gnu/lib{gromacs,hdf5}*");
        }
        return made.form("--slots 1");
    }

    /** Right at once, or after one question. */
    private Result onThePool(String in, String command) {
        Result first = submitter.run(in + RUN + command);
        if (first.status() == 0) return first;
        assertThat(first.exited(125).err()).containsOnlyOnce("wants to");
        submitter.ok(first.err().replaceFirst("(?s).*run `(potluck allow [^`]*)`.*", "$1"));
        return submitter.run(in + RUN + command).succeeded();
    }

    @Test
    void parallelH5pyWritesAFileThatOpensAlsoOverAnOldOne() {
        submitter.ok("mkdir h5");
        submitter.write("h5/rows.py", """
                import h5py, numpy
                from mpi4py import MPI
                world = MPI.COMM_WORLD
                with h5py.File('rows.h5', 'w', driver='mpio', comm=world) as file:
                    rows = file.create_dataset('rows', (world.size, 50000), dtype='i')
                    rows[world.rank] = numpy.arange(50000) * (world.rank + 1)
                """);
        String sums = "; /usr/bin/python3 -c \"import h5py; print(*h5py.File('rows.h5')['rows'][:].sum(axis=1))\"";
        for (int time = 0; time < 2; time++)
            submitter
                    .run("cd h5; " + RUN + "/usr/bin/python3 rows.py" + sums)
                    .printed("1249975000 2499950000 3749925000");
    }

    @Test
    void gromacsRunsWithDeffnmAndGoesOnFromItsCheckpoint() {
        String in = "export OMP_NUM_THREADS=1; cd md; ";
        submitter.ok("""
                mkdir md; cd md
                printf '#include "oplsaa.ff/forcefield.itp"\\n#include "oplsaa.ff/spce.itp"\\n[ system ]\\nwater\\n[ molecules ]\\n' >topol.top
                printf '%s\\n' nsteps=40 dt=0.001 coulombtype=reaction-field rcoulomb=0.8 rvdw=0.8 nstenergy=10 nstcalcenergy=10 >md.mdp
                gmx solvate -cs spc216 -box 4 2.5 2.5 -o conf.gro -p topol.top; gmx grompp -f md.mdp -o md.tpr -maxwarn 2; cp -r . ../md-local
                """);
        String half = "gmx_mpi mdrun -deffnm md -reprod -dlb no -nsteps 20";
        String rest = "gmx_mpi mdrun -deffnm md -reprod -dlb no -cpi md.cpt";
        submitter.ok("export OMP_NUM_THREADS=1; cd md-local; " + LOCAL + half + "; " + LOCAL + rest);

        onThePool(in, half);
        onThePool(in, rest).said("continuing from step 20");
        submitter.ok("cmp md/md.gro md-local/md.gro; cmp md/md.edr md-local/md.edr");
    }

    @Test
    void quantumEspressoFindsItsPseudopotentialsInTheHome() {
        String in = "export OMP_NUM_THREADS=1; cd qe; ";
        submitter.ok("mkdir qe data; cp /usr/share/espresso/pseudo/Si.pz-vbc.UPF data");
        submitter.write("qe/si.in", """
                &control pseudo_dir='/home/student/data', outdir='out' /
                &system ibrav=2, celldm(1)=10.26, nat=2, ntyp=1, ecutwfc=14 /
                &electrons /
                ATOMIC_SPECIES
                Si 28.086 Si.pz-vbc.UPF
                ATOMIC_POSITIONS alat
                Si 0 0 0
                Si 0.25 0.25 0.25
                K_POINTS automatic
                2 2 2 1 1 1
                """);
        String energy = submitter.ok(in + LOCAL + "pw.x -in si.in | grep '^! *total energy'; rm -r out");

        assertThat(onThePool(in, "pw.x -in si.in").out()).contains(energy, "JOB DONE");
        assertThat(submitter.run(in + RUN + "pw.x -in si.in").succeeded().out()).contains(energy);
    }

    @Test
    void openFoamNeedsOneQuestionForItsCase() {
        String foam = "export WM_PROJECT_DIR=/usr/share/openfoam; ";
        submitter.ok(foam + """
                cp -r /usr/share/doc/openfoam-examples/examples/incompressible/icoFoam/cavity/cavity foam; cd foam
                echo 'FoamFile { version 2.0; format ascii; class dictionary; object decomposeParDict; }
                numberOfSubdomains 3; method simple; coeffs { n (3 1 1); }' >system/decomposeParDict
                blockMesh; decomposePar; cp -r . ../foam-local; cd ../foam-local
                """ + LOCAL + "icoFoam -parallel");

        WorkspaceTest.afterOneQuestion(submitter, foam + "cd foam; ", RUN + "icoFoam -parallel", "~/foam/");
        submitter.ok("for part in 0 1 2; do ls foam/processor$part/0.5/U; diff -r foam{,-local}/processor$part; done");
    }

    @Test
    void anRScriptInTheHomeHasItsProfileAndWhatItNames() {
        submitter.ok(
                "echo 'factor <- 2' >.Rprofile; echo 21 >number.txt; echo 'cat(factor * scan(commandArgs(TRUE), quiet=TRUE), fill=TRUE)' >twice.R");
        assertThat(submitter
                        .run(RUN + "Rscript twice.R number.txt")
                        .printed("42", "42", "42")
                        .err())
                .isEmpty();
    }
}
