package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The same commands under a real Slurm and under {@code potluck slurm}, on the same hosts. Only ids and times may differ. */
@Tag("full")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class LikeSlurmCommandsTest {

    private static final String BEFORE = """
            submit() { sbatch --parsable "$@"; }
            finish() { while [ -n "$(squeue -h --me)" ]; do sleep .1; done; }
            until_is() { until [ "$(squeue -h -t all -j "$1" -o %t | sort -u)" = "$2" ]; do sleep .1; done; }
            until_file() { until [ -s "$1" ]; do sleep .1; done; }
            show() { for file; do grep -vE '^(potluck|srun|slurmstepd):|^  (cause|remedy):' "$file"; done; true; }
            fields() { scontrol show job "$1" | grep -oE "\\b($2)=\\S*"; }
            script() { printf '%s\\n' '#!/bin/bash' "$@" >job.sh; }
            job() { script "${@:2}"; sbatch -Q $1 -o out job.sh; finish; show out; }
            where='echo $SLURM_PROCID $SLURMD_NODENAME'
            """;

    private static final String CASES = """
            sbatch --wrap 'echo hello'; finish; ls; show slurm-*.out
            submit --wrap true
            sbatch -Q --wrap true
            printf '#!/bin/sh\\nsqueue -h -j $SLURM_JOB_ID -o %%j\\n' | sbatch -o out; finish; show out
            script 'echo "$1/$2"'; sbatch -o out job.sh 'a b' -c; finish; show out
            sbatch --wait --wrap 'exit 7'
            sbatch --no-such-option --wrap true
            script '#SBATCH --no-such-option'; sbatch job.sh
            sbatch missing.sh
            echo hostname >job.sh; sbatch job.sh
            sbatch --begin=whenever --wrap true || echo refused
            sbatch -d sideways:1 --wrap true
            sbatch --version | cut -d' ' -f2; squeue -V | cut -d' ' -f2
            job '-w h3' 'echo $SLURMD_NODENAME $SLURM_JOB_NODELIST $SLURM_JOB_PARTITION $SLURM_PROCID'
            job '-x h1,h3' 'echo $SLURMD_NODENAME'
            job '-w h2 -c 2' 'echo $SLURM_CPUS_PER_TASK $SLURM_CPUS_ON_NODE; echo made >file'; cat file
            seq 3 >in; job '-w h2 -i in' 'wc -l'
            seq 3 >in; job '-N 2' 'srun -l -i in wc -l | sort'
            job '-N 2' 'srun -o none echo lost; echo kept'
            sbatch -Q -o none --wrap 'echo lost'; finish; ls
            sbatch -Q -J name -o %x-%u.out -e %x.err --wrap 'echo out; echo err >&2'; finish; ls; show name*
            echo old >out; job --open-mode=append 'echo new'
            export SBATCH_JOB_NAME=variable; job '' '#SBATCH -J directive' 'echo $SLURM_JOB_NAME'
            export SBATCH_JOB_NAME=variable; job '-J typed' 'echo $SLURM_JOB_NAME'
            export SBATCH_TIMELIMIT=1-2; squeue -h -o %l -j $(submit -H --wrap true)
            greet() { echo "hello $1"; }; export -f greet; job '-w h2' 'greet script'
            greet() { echo "hello $1"; }; export -f greet; job '-N 2' 'greet script' 'srun bash -c "greet step"'
            export where; job '-N 3' 'srun -r 1 -N 2 -n 2 sh -c "$where" | sort'
            export where; job '-N 3' 'srun -r 2 -N 1 -n 1 sh -c "$where"'
            export where; job '-N 3' 'srun -r 3 -N 1 -n 1 true; echo $?'
            export where; job '-N 3' 'srun -w h2 -N 1 -n 1 sh -c "$where"'
            export where; job '-N 3' 'srun -x h1 -N 2 -n 2 sh -c "$where" | sort'
            job '-N 3' 'mpirun.openmpi --host h3 -n 1 hostname'
            job '-N 3 -n 6' 'mpirun.openmpi --host h2:2,h3:2 hostname | sort'
            job '-N 3' 'srun hostname >hosts; mpirun.openmpi --hostfile hosts hostname | sort'
            job '-N 2' 'srun true; srun sh -c "echo \\$SLURM_STEP_ID \\$SLURM_STEP_NUM_TASKS \\$SLURM_STEP_NUM_NODES"'
            job '-N 1' 'srun -n 9 true; echo $?; srun --no-such-option true 2>/dev/null; echo $?'
            job '-N 3' 'scontrol show hostnames; srun scontrol show hostnames | sort'
            job '-w h2 -t 5' 'squeue -h -j $SLURM_JOB_ID -o "%T %l %N"'
            job '-w h2' 'sbatch -o inner --wrap "echo inner"'; show inner
            srun -N 3 sh -c "$where" | sort
            srun -w h2 -n 2 -l hostname | sort
            srun -w h3 sh -c 'exit 5'
            echo text | srun -w h2 cat
            srun -w h2 -J named sh -c 'echo $SLURM_JOB_NAME'; srun sh -c 'echo $SLURM_JOB_NAME'
            srun --no-such-option true
            salloc -N 2 -w h2,h3 srun hostname | sort
            salloc -n 1 sh -c 'exit 4'
            squeue
            sbatch -Q -H -J a-long-name --wrap true; squeue
            sbatch -Q -H -t 90 --wrap true; squeue -l | tail -n +2
            until_is $(submit -w h2 --wrap 'sleep 60') R; squeue
            until_is $(submit -N 3 -n 6 --wrap 'srun sleep 60') R; squeue -o '%D %C %N %R %T %u %P'
            sbatch -Q -H -J x --comment=note -t 2:03:00 --wrap true; squeue -o '[%5j][%.5j]%k %l %L %t %r %M'
            sbatch -Q -H -J x --wrap true; squeue -O jobid,name:.6,state:12,numnodes
            sbatch -Q -H -J b --wrap true; sbatch -Q -H -J a --wrap true; squeue -h -S j -o %j; squeue -h -n b -o %j; squeue -h -t R
            sbatch -Q -H -a 1-9%2 --wrap true; squeue -h -o %i; squeue -h -r -o %K
            sbatch -Q -b 2040-01-02T03:04 --wrap true; until squeue | grep -q BeginTime; do sleep .1; done; squeue -h -o '%S %R'
            sbatch -Q -d afterok:$(submit -H --wrap true) -J second --wrap true; sleep 4; squeue -h -n second -o %R
            squeue -j 99999999
            squeue -t SIDEWAYS
            squeue --no-such-option
            id=$(submit --wrap 'exit 3'); finish; squeue -h -t all -j $id -o %T; fields $id 'JobState|ExitCode|Reason'
            id=$(submit --wrap true); finish; squeue -h -j $id; fields $id 'JobState|ExitCode|Restarts'
            id=$(submit -H -J x -n 2 -t 10 -o out --wrap true); fields $id 'JobName|JobState|Reason|TimeLimit|NumTasks|BatchFlag|Partition'
            id=$(submit -H --wrap 'echo ran' -o out); sleep 1; ls; scontrol release $id; finish; show out
            id=$(submit -b now+1hour --wrap true); scontrol hold $id; squeue -h -o %r
            sbatch -Q -b now+3 -o out --wrap 'echo ran'; sleep 1; ls; finish; show out
            id=$(submit --wrap 'sleep 60'); until_is $id R; scancel $id; finish; fields $id JobState
            id=$(submit -H --wrap true); scancel $id; finish; fields $id JobState
            sbatch -Q -H -J a --wrap true; sbatch -Q -H -J b --wrap true; scancel -n a; squeue -h -o %j
            id=$(submit -H -a 1-5 --wrap true); scancel ${id}_[2-3]; squeue -h -r -o %K
            script 'trap "echo got; exit" USR1; echo >up; while :; do sleep .1; done'; id=$(submit -w h2 -o out job.sh); until_file up; scancel -b -s USR1 $id; finish; show out
            scancel
            scontrol show hostnames 'a[08-10],b'; scontrol show hostlist a1,a2,a3,a7,b
            scontrol show job 99999999
            scontrol show node h2 | grep -oE '\\b(NodeName|CPUTot|CPUAlloc|State)=\\S*'
            sinfo
            sinfo -N
            sinfo -s; sinfo -o %P; sinfo -h -o '%n %c'
            until_is $(submit -w h2 --wrap 'sleep 60') R; sinfo -h -N -o '%N %t %C'; sinfo -h -t idle -o %N
            """;

    private Lab lab;
    private Host submitter;

    @BeforeAll
    void up() {
        lab = Lab.besideSlurm();
        submitter = lab.host(1);
        submitter.root(
                BatchPool.ENV
                        + "scontrol create PartitionName=pool Nodes=ALL Default=YES; for each in all eight; do scontrol delete PartitionName=$each; done");
    }

    @AfterAll
    void down() {
        if (lab != null) lab.close();
    }

    static Stream<String> cases() {
        return CASES.lines();
    }

    /** Its stdout and its status. */
    private String outcome(String parent, String prefix) {
        return submitter
                .ok(BatchPool.ENV + "export OMPI_MCA_mpi_yield_when_idle=1; cd $(mktemp -d -p " + parent
                        + "); chmod 777 .; timeout 60 " + prefix + " bash /tmp/case.sh")
                .replaceAll("\\d{8}", "JOB")
                .replaceAll("\\b0:0\\d\\b", "0:00");
    }

    @ParameterizedTest
    @MethodSource("cases")
    void itGivesWhatSlurmDoes(String commands) {
        submitter.write("/tmp/case.sh", BEFORE + "(" + commands + "); echo status $?; scancel --me; finish\n");

        assertThat(outcome("~", "potluck slurm")).as(commands).isEqualTo(outcome(Lab.SLURM_DISK, ""));
    }
}
