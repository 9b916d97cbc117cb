package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The same scripts under a real Slurm with a shared disk, and under potluck with none, on the same hosts. */
@Tag("full")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class LikeSlurmTest {

    // Test hosts share cores, and each knows the user by another number.
    private static final String SLURM = BatchPool.ENV
            + "export OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_btl=self,tcp OMPI_MCA_pml=ob1; cd "
            + Lab.SLURM_DISK + "; ";

    private Lab lab;
    private Host submitter;

    @BeforeAll
    void up() {
        lab = Lab.besideSlurm();
        submitter = lab.host(1);

        submitter.ok(
                "mkdir pool; cd pool; cp /srv/lab/guide/* .; mpicc.openmpi -fopenmp -o sum sum.c; seq 10 10 90 >sizes.txt; cp * "
                        + Lab.SLURM_DISK);
    }

    @AfterAll
    void down() {
        if (lab != null) lab.close();
    }

    /** With the lines of each in order, since ranks print side by side. */
    private String results(String directory) {
        return submitter.ok("cd " + directory
                + "; for file in *.out *.err *.txt parts/*; do echo \"== $file\"; sort \"$file\"; done");
    }

    @Test
    void fiveScriptsFromGuidesGiveTheSameResults() {
        String all = """
                for script in plain hybrid steps; do SUBMIT --wait $script.sh; done
                SUBMIT --wait --dependency=afterok:$(SUBMIT --parsable array.sh) after.sh
                """;
        submitter.ok(SLURM + all.replace("SUBMIT", "sbatch"));
        submitter.ok("cd pool; " + all.replace("SUBMIT", "potluck batch"));

        assertThat(results("pool"))
                .isEqualTo(results(Lab.SLURM_DISK))
                .contains(
                        "plain has 4 tasks on 2 nodes: 2(x2)",
                        "500500 from 4 ranks and 4 threads",
                        "2001000 from 3 ranks and 6 threads",
                        "4095 from 2 ranks",
                        "task 9 of 5, from 1 to 9 by 2",
                        "the sweep gave 1750");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "-n 6",
                "-N 3",
                "-N2 -n3",
                "-N 2 --ntasks-per-node 2",
                "-n 2 -c 2",
                "--ntasks=4 --ntasks-per-node=2 -J 'a b'",
                "-N 1 --exclusive",
                "-n 1 --mem=1",
                "-n 2 --mem-per-cpu=1 -N 2",
                "-n 1 -D /tmp",
                "-n 1 --array=3",
                "-n 1 --export=NONE",
                "-n 1 --export=KEPT,NEW=2"
            })
    void theScriptIsToldTheSame(String options) {
        submitter.write("/tmp/told.sh", """
                #!/bin/sh
                echo "$SLURM_JOB_NAME on $SLURM_JOB_NUM_NODES nodes with $SLURM_JOB_CPUS_PER_NODE, $SLURM_CPUS_ON_NODE here"
                echo "$SLURM_CPUS_PER_TASK/$SLURM_NTASKS_PER_NODE/$SLURM_MEM_PER_NODE/$SLURM_MEM_PER_CPU/$SLURM_RESTART_COUNT"
                echo "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT/$SLURM_PROCID/$KEPT/$LOST/$NEW in $PWD from $SLURM_SUBMIT_DIR"
                srun /bin/sh -c 'echo $SLURM_PROCID $SLURM_LOCALID $SLURM_NODEID $SLURM_NTASKS' | /usr/bin/sort
                """);
        String submit = SLURM + "export KEPT=1 LOST=1; %s --wait -o " + Lab.SLURM_DISK + "/told " + options
                + " /tmp/told.sh >/dev/null; grep -v ^potluck: told; rm told";

        assertThat(submitter.ok(submit.formatted("potluck batch"))).isEqualTo(submitter.ok(submit.formatted("sbatch")));
    }

    @Test
    void recruitFindsTheRealSlurmFromInsideAnAllocation() {
        submitter.ok(BatchPool.ENV
                + "cd pool; potluck slurm potluck alloc -n 1 potluck recruit --slurm 1 --wait 0 --batch-option=--hold");
        assertThat(submitter.ok(BatchPool.ENV + "squeue --noheader").lines()).hasSize(1);
        submitter.ok(BatchPool.ENV + "potluck recruit --dismiss");
    }

    @ParameterizedTest
    @ValueSource(strings = {"-N 2 --ntasks-per-node 2", "-n 4", "-N 2 --exclusive"})
    void stepsAreAsUnderSlurm(String options) {
        submitter.write("/tmp/steps.sh", """
                #!/bin/sh
                echo $SLURM_TASKS_PER_NODE
                told='echo $SLURM_PROCID $SLURM_LOCALID $SLURM_NODEID $SLURM_NTASKS $SLURM_NNODES $SLURM_JOB_NUM_NODES $SLURM_TASKS_PER_NODE $SLURM_CPUS_PER_TASK'
                for step in '' '-n 1' '-n 2' '-n 3' '-N 2' '-N 1 -n 2' '-n 1 -c 2'; do srun $step sh -c "$told" 2>/dev/null | sort; done
                for input in '' '-i 0' '-i none'; do echo text | srun -l $input wc -c | sort; done
                srun sh -c 'case $SLURM_PROCID in 0) exit 3;; esac; sleep 3; echo done; exit $((SLURM_PROCID + 3))' 2>/dev/null; echo $?
                mpirun.openmpi true && mpirun.openmpi echo rank | wc -l
                """);
        String submit = SLURM + "%s --wait -o " + Lab.SLURM_DISK + "/steps " + options
                + " /tmp/steps.sh >/dev/null; cat steps; rm steps";

        assertThat(submitter.ok(submit.formatted("potluck batch"))).isEqualTo(submitter.ok(submit.formatted("sbatch")));
    }
}
