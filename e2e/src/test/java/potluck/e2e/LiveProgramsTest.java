package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Programs that we did not write, in a live directory. The workers have none of them, and no MPI. */
@Tag("full")
class LiveProgramsTest extends SharedPool {
    private static final String RUN = "potluck run --time 140s --live ";
    private static final String FOAM = "export WM_PROJECT_DIR=/usr/share/openfoam; ";

    @Override
    Lab form() {
        Lab made = Lab.up(3);
        for (Host worker : List.of(made.host(1), made.host(3))) {
            worker.removeMpi();
            worker.root(
                    "rm -r /usr/bin/{lmp,icoFoam,fio,stress-ng} /usr/share/{openfoam,lammps} /usr/lib/x86_64-linux-gnu/lib{lammps,hdf5}*");
        }
        return made.form("--slots 1");
    }

    @Test
    void parallelHdf5WritesTheSameFileAsOnOneMachine() {
        submitter.ok("""
                mkdir hdf5; cd hdf5; mpicc.openmpi -o rows /srv/lab/hdf5-rows.c -I/usr/include/hdf5/openmpi -lhdf5_openmpi
                mpiexec.openmpi --oversubscribe --mca btl self,vader -n 3 ./rows; mv rows.h5 local.h5
                %s -n 3 ./rows; cmp rows.h5 local.h5
                """.formatted(RUN));
        assertThat(Long.parseLong(submitter.ok("stat -c %s hdf5/rows.h5"))).isGreaterThan(1_400_000);
    }

    @Test
    void openFoamsCavityIsAsOnOneMachineAndCanBeReconstructedWhileItRuns() {
        submitter.ok(FOAM + """
                cp -r /usr/share/doc/openfoam-examples/examples/incompressible/icoFoam/cavity/cavity pool; cd pool
                echo 'FoamFile { version 2.0; format ascii; class dictionary; object decomposeParDict; }
                numberOfSubdomains 3; method simple; coeffs { n (3 1 1); }' >system/decomposeParDict
                blockMesh; decomposePar; cp -r . ../local
                cd ../local; mpiexec.openmpi --oversubscribe --mca btl self,vader -n 3 icoFoam -parallel; reconstructPar
                """);
        Running job = submitter.start(FOAM + "cd pool; " + RUN + "-n 3 icoFoam -parallel");
        Lab.eventually(100, () -> submitter.ok("ls pool/processor{0,1,2}/0.2/p"));
        // The ranks are held, so that they are surely still at work.
        lab.hosts.forEach(host -> host.root("kill -STOP $(pgrep -x icoFoam)"));
        submitter.ok(FOAM + "cd pool; reconstructPar -time 0.1; diff -r 0.1 ../local/0.1");
        assertThat(job.isAlive()).isTrue();
        lab.hosts.forEach(host -> host.root("kill -CONT $(pgrep -x icoFoam)"));
        job.finish().succeeded();
        submitter.ok("for part in 0 1 2; do ls pool/processor$part/0.5/U; diff -r {pool,local}/processor$part; done");
    }

    @Test
    void lammpsGoesOnFromARestartFileForEachRank() {
        submitter.ok("mkdir melt");
        submitter.write("melt/first.in", """
                units metal
                lattice fcc 3.6
                region box block 0 6 0 6 0 6
                create_box 1 box
                create_atoms 1 box
                pair_style eam
                pair_coeff 1 1 /usr/share/lammps/potentials/Cu_u3.eam
                velocity all create 900 1234 loop geom
                fix 1 all nve
                run 10
                write_restart state.%
                run 10
                print "energy $(etotal:%.6f)"
                """);
        submitter.write("melt/second.in", """
                read_restart state.%
                pair_style eam
                pair_coeff 1 1 /usr/share/lammps/potentials/Cu_u3.eam
                fix 1 all nve
                run 10
                print "energy $(etotal:%.6f)"
                """);
        String energy = submitter.ok("cd melt; " + RUN + "-n 3 lmp -in first.in | grep ^energy");
        assertThat(submitter.ok("cd melt; ls state.*").lines())
                .containsExactly("state.0", "state.1", "state.2", "state.base");
        assertThat(submitter.ok("cd melt; " + RUN + "-n 2 --on h1,h3 lmp -in second.in"))
                .contains(energy, "on 2 procs");
    }

    @Test
    void aCondaEnvironmentThatOnlyTheSubmitterHasRunsOnEveryNode() {
        submitter.write("total.py", """
                import numpy, sys
                from mpi4py import MPI
                total = MPI.COMM_WORLD.allreduce(numpy.linalg.det(2 * numpy.eye(3)))
                print(round(total), sys.prefix, sys.version_info[1])
                """);
        assertThat(submitter
                        .ok("potluck run --time 140s -n 3 /opt/potluck-test/python/bin/python total.py")
                        .lines())
                .hasSize(3)
                .containsOnly("24 /opt/potluck-test/python 12");
    }

    @ParameterizedTest
    @ValueSource(strings = {"psync", "mmap"})
    void fioReadsBackWhatItWrote(String engine) {
        assertThat(submitter.ok("mkdir -p fio; cd fio; " + RUN + "--on h1 -n 1 fio --name=check --ioengine=" + engine
                        + " --size=24m --rw=randrw --bsrange=4k-512k --loops=2 --verify=crc32c --verify_fatal=1"))
                .contains("err= 0");
    }

    @Test
    void stressNgsFileSystemTestsPass() {
        String stressors =
                "access chdir chmod copy-file dentry dir fallocate fcntl filename flock fpunch getdent hdd iomix link"
                        + " locka lockf lockofd msync open readahead rename seek symlink utime";
        submitter.ok("mkdir stress; cd stress; " + RUN + "--on h1 -n 1 sh -ec 'for each in " + stressors
                + "; do stress-ng --verify --timeout 1 --readahead-bytes 8m --chdir-dirs 64 --$each 1; done'");
    }
}
