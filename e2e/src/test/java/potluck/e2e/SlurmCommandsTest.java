package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Slurm's commands in a pool whose submitter lends nothing. {@link LikeSlurmCommandsTest} compares them with the real ones. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class SlurmCommandsTest {
    private static final String SHELL = """
            export PATH=$(potluck slurm --path):$PATH; mkdir -p work; cd work
            until_file() { until [ -s "$1" ]; do sleep .1; done; }
            account() { sacct -nP -j "$1" -o "$2"; }
            """;

    private Lab lab;
    private Host laptop;

    @BeforeAll
    void up() {
        lab = Lab.up(3);
        laptop = lab.formAroundLaptop().host(1);
    }

    @AfterAll
    void down() {
        if (lab != null) lab.close();
    }

    private List<String> lines(String script) {
        return laptop.ok(SHELL + script).lines().toList();
    }

    @Test
    void aScriptThatStartsNoStepRunsOnItsNodeWithTheUsersFunctions() {
        assertThat(lines("""
                        greet() { echo "hello from $(hostname)"; }; export -f greet
                        printf '#!/bin/bash\\necho Without mpirun:\\ngreet\\n' >greet.sh
                        id=$(potluck slurm sbatch --wait -w h3 greet.sh | sed 's/^Submitted batch job //')
                        cat slurm-$id.out; account $id NodeList,State,ExitCode
                        potluck batch --wait -o here greet.sh >/dev/null; cat here
                        """))
                .containsExactly(
                        "Without mpirun:", "hello from h3", "h3|COMPLETED|0:0", "Without mpirun:", "hello from h1");
    }

    @ParameterizedTest
    @ValueSource(strings = {"mpich", "openmpi"})
    void aScriptRunsOnItsFirstNodeAndStartsStepsFromThere(String mpi) {
        laptop.write("/tmp/steps.sh", """
    #!/bin/bash
    echo "script on $(hostname)"
    mkdir -p sub; cd sub; cp /srv/lab/act.%s act
    srun hostname | sort
    mpirun ./act | cut -d, -f1 | sort
    seq 50000 | srun -n 1 -o count wc -l; cat count
    /usr/bin/mpiexec -n 1 sh -c 'exit 3' 2>/dev/null || echo "status $?"
    squeue -h -j $SLURM_JOB_ID -o %%B
    """.formatted(mpi));
        assertThat(lines("sbatch -Q --wait -N 2 -o steps /tmp/steps.sh; cat steps"))
                .containsExactly(
                        "script on h2",
                        "h2",
                        "h3",
                        "rank 0 of 2 on h2",
                        "rank 1 of 2 on h3",
                        "50000",
                        "status 3",
                        "h2");
    }

    @Test
    void theStepsOfAScriptOnAWorkerGetNoMoreThanItsJob() {
        laptop.write("/tmp/nosy.sh", """
    #!/bin/bash
    up=$(cd ..; pwd)
    printf '#!/bin/sh\\ntouch %s/planted\\n' $up >python3; chmod +x python3; echo 'import mpi4py' >x.py
    printf '#!%s/python3\\nimport mpi4py\\n' $PWD >prog; chmod +x prog; ln -sf $up/diary link; ln -sf $up way
    srun -n 1 -i $up/diary cat; srun -n 1 -i link cat; srun -n 1 -i .env cat
    srun -n 1 -o way/planted true; srun -n 1 -D $up true
    mpirun --hostfile $up/diary true
    echo all refused
    srun -n 1 ./prog
    """);
        assertThat(lines("""
    echo '#!confidential' >~/diary; chmod +x ~/diary; echo confidential >.env
    sbatch -Q --wait -n 2 -o nosy /tmp/nosy.sh || echo stopped
    grep -c confidential nosy || true; sed '/all refused/q' nosy | grep -c '^potluck: '; grep -x 'all refused' nosy; ls ~ | grep -c planted || true
    """)).containsExactly("stopped", "0", "6", "all refused", "0");
    }

    @Test
    void aScriptOnAWorkerNeverGoesOnWithoutItsStep() {
        laptop.write("/tmp/cut.sh", """
    #!/bin/sh
    echo begun >>turns
    srun -n 1 sh -c 'echo up >>up; until [ -e go ]; do sleep .1; done; echo step >>turns'
    echo ended >>turns
    """);
        assertThat(lines("""
    id=$(sbatch --parsable -n 2 /tmp/cut.sh); until_file up; rm up
    potluck restart --force >/dev/null 2>&1; until_file up; touch go; potluck wait $id >/dev/null; cat turns
    """)).containsExactly("begun", "begun", "step", "ended");
    }

    @Test
    void ptyGivesTaskZeroATerminal() {
        Result session = laptop.run(SHELL + """
    /srv/lab/at-terminal 'stty rows 31 cols 97; srun --pty bash --norc; echo "left with $?"; stty -a | grep -o " icanon"' \\
      '$ ' 'hostname; stty size; sleep 50\\r' '31 97' '\\x03' '$ ' 'exit 7\\r'
    """).succeeded().within(30);
        assertThat(session.out()).containsPattern("h[23]\\r").contains("left with 7", " icanon");
    }

    @Test
    void sacctTellsHowEachJobEnded() {
        assertThat(lines("""
                        failed=$(sbatch --parsable --wrap 'exit 124')
                        late=$(sbatch --parsable -t 0:01 --wrap 'sleep 60')
                        never=$(sbatch --parsable -d afterok:$failed --wrap true)
                        potluck wait $failed $late $never >/dev/null || true
                        account $failed,$late,$never State,ExitCode,Timelimit
                        """))
                .containsExactly("FAILED|124:0|UNLIMITED", "TIMEOUT|0:0|00:00:01", "CANCELLED|0:0|UNLIMITED");
    }

    @Test
    void aJobStaysHeldThroughARestart() {
        assertThat(lines("""
                        id=$(sbatch --parsable -b now+2 -o held --wrap 'echo ran'); squeue -h -j $id -o %R
                        scontrol hold $id; potluck restart >/dev/null; sleep 3; squeue -h -j $id -o %R; potluck why $id | grep -o 'it is held'
                        scontrol release $id; potluck wait $id >/dev/null; cat held
                        """)).containsExactly("(BeginTime)", "(JobHeldUser)", "it is held", "ran");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "-a 4"})
    void aRankOnAWorkerRequeuesItsJob(String options) {
        laptop.write("/tmp/again.sh", """
                #!/bin/sh
                srun sh -c 'echo "run ${SLURM_RESTART_COUNT:-0}"; [ "$SLURM_RESTART_COUNT" = 2 ] || { scontrol requeue $SLURM_JOB_ID; exit 1; }'
                """);
        assertThat(lines("rm -f again; sbatch -Q --wait --open-mode=append -o again " + options
                        + " /tmp/again.sh; grep ^run again"))
                .containsExactly("run 0", "run 1", "run 2");
    }

    @Test
    void aRankHasNoSayOverOtherJobs() {
        assertThat(lines("""
                        other=$(sbatch --parsable -H --wrap true)
                        for command in "scancel $other" 'scancel --me' squeue 'sbatch --wrap true' 'srun true'; do
                          ! srun -Q $command 2>said; grep -oE 'know only that job|can start steps and jobs' said
                        done
                        squeue -h -j $other -o %T; scancel $other
                        """))
                .containsExactly(
                        "know only that job",
                        "know only that job",
                        "know only that job",
                        "can start steps and jobs",
                        "can start steps and jobs",
                        "PENDING");
    }

    @Test
    void tasksAreCancelledOneByOne() {
        assertThat(lines("""
                        id=$(sbatch --parsable -a 1-4%1 --wrap 'echo >up.$SLURM_ARRAY_TASK_ID; [ $SLURM_ARRAY_TASK_ID != 1 ] || sleep 60')
                        until_file up.1; squeue -h -j $id -o '%K %T %r'
                        scancel ${id}_3 ${id}_1; potluck wait $id >/dev/null || echo failed
                        account $id State; echo up.*
                        """))
                .containsExactly(
                        "2-4%1 PENDING JobArrayTaskLimit",
                        "1 RUNNING None",
                        "failed",
                        "CANCELLED",
                        "COMPLETED",
                        "CANCELLED",
                        "COMPLETED",
                        "up.1 up.2 up.4");
    }

    @Test
    void aLinkThatAWorkerMakesLeadsToNoOtherFile() {
        assertThat(lines("""
                        echo private >~/secret; echo public >in.1
                        sbatch -Q --wait -a 1-3%1 -i in.%a -o out.%a --wrap "cat; ln -s ~/secret in.2; ln -s ~/planted out.3; touch in.3" || echo failed
                        cat out.1; grep -c private out.2 || true; grep -o 'in.2 is a link' out.2; ls ~ | grep -c planted || true
                        """)).containsExactly("failed", "public", "0", "in.2 is a link", "0");
    }

    @Test
    void aTrapOnAWorkerIsNotHeldUpBySlurmsCommands() {
        assertThat(lines("""
                        id=$(sbatch --parsable --wrap 'trap "squeue -j $SLURM_JOB_ID; echo saved >state; exit" TERM; echo >trapping; while :; do sleep .1; done')
                        until_file trapping; scancel -u 1 $id; account $id State; scancel $id; cat state
                        """)).containsExactly("RUNNING", "saved");
    }

    @Test
    void stepsRunWhereTheySay() {
        assertThat(lines("""
                        seq 50000 >input
                        salloc -N 2 sh -c 'srun -r 1 -n 1 hostname; mpirun --host h2 hostname; srun -i input wc -l'
                        """)).containsExactly("h3", "h2", "50000", "50000");
    }

    @Test
    void badInputIsNamedWithSlurmsStatus() {
        laptop.run(SHELL + "squeue -o %y").refused(1, "Invalid field requested: \"%y\"");
        laptop.run(SHELL + "sacct -o JobID,Statte").refused(1, "did you mean state?");
        laptop.run(SHELL + "sbatch --ntaks=2 --wrap true").refused(255, "did you mean --ntasks?");
        laptop.run(SHELL + "sbatch -i missing --wrap true").refused(1, "cannot read the input");
        laptop.run(SHELL + "scontrol update job=1").refused(1, "a pool has nothing like");
        laptop.run(SHELL + "sacct -o ALL").refused(1, "a pool has account, alloccpus");
        laptop.run(SHELL + "scancel 123").refused(1, "Invalid job id specified: 123");
        assertThat(laptop.ok(SHELL + "sinfo --help")).contains("potluck slurm");
    }
}
