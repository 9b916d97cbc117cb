package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** Host 1 is a laptop that hands its jobs to host 2. Host 3 is a volunteer. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class HandOverTest {
    private static final String AWAIT_SIGNAL = "trap 'go=1' USR1; echo ready; until [ \"$go\" ]; do sleep .1; done";

    private Lab lab;
    private Host laptop;
    private Host server;

    @BeforeAll
    void up() {
        lab = Lab.up(3);
        laptop = lab.host(1);
        server = lab.host(2);
        List.of(laptop, server).forEach(host -> host.slimDown("*/python3.* | */gcc | */include"));
        lab.create("--slots 0");
        lab.join(server, "--slots 1 --take-jobs --scratch 2G");
        lab.join(lab.host(3), "--slots 2");
        Lab.awaitPool(3, lab.hosts);
    }

    @AfterAll
    void down() {
        if (lab != null) lab.close();
    }

    private String in(String directory) {
        return "mkdir -p " + directory + "; cd " + directory + "; ";
    }

    private String handOver(String directory, String options, String script) {
        laptop.write("/tmp/job.sh", "#!/bin/bash\n" + script + "\n");
        return laptop.ok(in(directory) + "potluck batch --hand-to h2 -o out " + options + " /tmp/job.sh");
    }

    private void awaitReady(String job) {
        Lab.eventually(
                25, () -> assertThat(laptop.run("potluck logs " + job).out()).contains("ready"));
    }

    private void release(String job) {
        laptop.ok("potluck slurm scancel -b -s USR1 " + job);
    }

    @Test
    void jobsRunWhileTheLaptopIsOffAndTheSecondSeesTheResultsOfTheFirst() {
        laptop.ok(in("night") + "echo 20 >input; echo old >gone; echo hidden >.notes");
        String first = handOver(
                "night",
                "-n 3",
                "sleep 2; mpirun /srv/lab/act.mpich | wc -l >ranks; echo $(($(cat input) + 1)) >sum; rm gone; mkdir d; ln -s ../sum d/link; hostname >where");
        String second = laptop.ok(in("night") + "MY_TOKEN=confidential potluck run --hand-to any --live --after "
                + first + " -n 1 sh -c 'echo $(($(cat sum) * 2))'");
        assertThat(laptop.nodeNames()).containsExactly("h1", "h2", "h3");
        laptop.ok("potluck stop");
        Lab.eventually(
                30,
                () -> assertThat(server.ok("cat " + Host.STATE + "/taken/*/home/jobs/" + second + "/record.json"))
                        .contains("\"done\""));
        assertThat(server.ok("grep -rlE 'confidential|^hidden$' " + Host.STATE + "/taken/*/{files,home} || true"))
                .isEmpty();

        laptop.ok("potluck start");
        assertThat(laptop.ok(in("night") + "timeout 40 potluck wait " + first + " " + second + "; potluck logs "
                                + second + "; cat ranks d/link where; ls -A")
                        .lines())
                .containsExactly("42", "3", "21", "h2", ".notes", "d", "input", "out", "ranks", "sum", "where");
        assertThat(laptop.ok("potluck history")).contains(first, second);
    }

    @Test
    void theLaptopLooksIntoTheJobAndNeverLosesItsOwnChanges() {
        laptop.ok(in("looks") + "echo start | tee both >mine");
        String job = handOver("looks", "-n 1", "echo early >partial; " + AWAIT_SIGNAL + "; echo job >both; srun true");
        awaitReady(job);
        assertThat(laptop.ok(
                        in("looks") + "potluck why " + job + "; potluck slurm squeue --me -h -o '%i %T'; potluck fetch "
                                + job + "; cat partial; echo user | tee both >mine"))
                .contains("Job " + job + " is running", job + " RUNNING", "early");
        assertThat(server.ok("potluck guests")).contains(job);
        assertThat(laptop.ok("curl -sf \"$(potluck dashboard)job.json?job=" + job + "\""))
                .containsPattern("\"script_runs\" ?: ?true");
        server.ok("potluck restart");
        Lab.eventually(20, () -> release(job));

        laptop.run("timeout 40 potluck wait " + job).exited(125).said("looks/both has changed here meanwhile");
        assertThat(laptop.ok(in("looks") + "cat both mine potluck-" + job + "/both; grep -c ready out")
                        .lines())
                .containsExactly("user", "user", "job", "1");
    }

    @Test
    void nothingThatAJobWasGivenIsDroppedOrChangedBehindItsBack() {
        String hand = "potluck run --hand-to h2 --live -n 1 ";
        laptop.run(in("given") + "MAX_TOKENS=5 " + hand + "sh -c 'echo $MAX_TOKENS'")
                .refused(125, "--env MAX_TOKENS");
        laptop.ok(in("given") + "echo 1 >rate");
        String job = handOver("given", "-n 1", AWAIT_SIGNAL + "; cat rate >used");
        awaitReady(job);
        laptop.run(in("given") + "echo 2 >rate; " + hand + "true").refused(125, "given/rate has changed here");
        laptop.ok(in("elsewhere") + "timeout 40 potluck wait $(" + hand + "true)");
        release(job);
        assertThat(laptop.ok(in("given") + "timeout 40 potluck wait " + job + "; cat used"))
                .isEqualTo("1");
    }

    @Test
    void aJobComesBackWithItsNodeAndCanBeCancelled() {
        String job = handOver(
                "again", "-n 1", "echo start $POTLUCK_ATTEMPT >>starts; echo ready $POTLUCK_ATTEMPT; srun sleep 100");
        awaitReady(job);
        server.run("potluck stop").succeeded().said("handed to this node as h1-on-h2 stop");
        assertThat(server.strays()).isEmpty();
        Lab.eventually(15, () -> assertThat(laptop.ok("potluck why " + job)).contains("out of reach"));
        laptop.run("potluck cancel " + job).refused(75, "cannot reach job " + job + " on h2");
        server.ok("potluck start");
        Lab.eventually(
                30, () -> assertThat(laptop.run("potluck logs " + job).out()).contains("ready 1"));
        laptop.ok("potluck cancel " + job);
        laptop.run("timeout 40 potluck wait " + job).exited(130);
        assertThat(laptop.ok("cat again/starts").lines()).containsExactly("start 0", "start 1");
    }

    @Test
    void aPathThatTheLaptopHadFailsTheJobAndThoseAfterIt() {
        laptop.ok("mkdir -p data; echo 7 >data/n");
        String job = handOver(
                "missing", "-n 1", "sleep 1; d=$(dirname $PWD); cat $d/absent/n $d/data/n 2>/dev/null || echo default");
        String next = handOver("missing", "--after " + job, "true");
        laptop.run("timeout 40 potluck wait " + job).exited(125).said("the job has missed /home/student/data on h2");
        laptop.run("timeout 40 potluck wait " + next).exited(125);
    }

    @Test
    void whatCanBeForeseenIsAskedAtOnce() {
        laptop.ok(in("asked") + "echo 5 >parameters; mkdir -p ~/tables; echo 6 >~/tables/t");
        laptop.run(in("asked") + "potluck run --hand-to h2 -n 1 true")
                .refused(125, "potluck allow /home/student/asked");
        laptop.run(in("asked") + "potluck batch --hand-to h2 --wrap 'cat ~/tables/t'")
                .refused(125, "the script names ~/tables/t");
        laptop.ok(
                in("asked")
                        + "/srv/lab/at-terminal 'potluck run --hand-to h2 --name asked --array 1-2 sh -c \"cat param* >copy.\\$POTLUCK_TASK\"' 'always/no]' 'once\\n'");
        assertThat(laptop.ok(in("asked") + "timeout 40 potluck wait "
                                + laptop.lastJob().get("id").asText() + "; cat copy.*")
                        .lines())
                .containsExactly("5", "5");
    }

    @Test
    void aNodeThatCannotTakeTheJobRefusesBeforeAnythingIsSent() {
        laptop.run(in("refused") + "potluck run --hand-to h3 -n 1 true").refused(125, "it does not take jobs");
        laptop.run(in("refused") + "potluck run --hand-to nobody -n 1 true").refused(125, "no such node");
        laptop.run(in("refused") + "potluck batch --hand-to h2 --wrap 'sbatch next.sh'")
                .refused(125, "its script submits jobs");
        Result large = laptop.run(in("refused")
                + "truncate -s 2G large; potluck run --hand-to h2 --live -n 1 true; status=$?; rm large; exit $status");
        large.exited(125).said("h2 has no room for the job");
        assertThat(large.err()).doesNotContain("sending");
    }

    @Test
    void theLimitOfASubmitterHoldsForItsHandedJobsToo() {
        laptop.ok("potluck policy --max-slots 2");
        String job = handOver("limit", "-n 2", AWAIT_SIGNAL + "; srun true");
        try {
            awaitReady(job);
            laptop.run("potluck run -n 1 --wait 1s true").exited(75);
            release(job);
            laptop.ok("timeout 40 potluck wait " + job + "; potluck run -n 2 --wait 10s true");
        } finally {
            laptop.ok("potluck policy --max-slots 0");
        }
    }

    @Test
    void aWorkerListsTheJobOfASubmitterThatIsAway() {
        String job = laptop.ok("potluck run --detach --patience 14s --on h3 -n 1 sh -c 'echo ready; sleep 100'");
        awaitReady(job);
        laptop.control("unplug");
        try {
            assertThat(lab.host(3).ok("potluck why " + job)).contains("waits for its submitter, h1");
            laptop.run("timeout 40 potluck wait " + job).exited(75).said("add --hand-to NODE");
        } finally {
            laptop.control("plug");
            Lab.awaitPool(3, lab.hosts);
            Lab.eventually(
                    20, () -> assertThat(laptop.node("h3").get("free").asInt()).isEqualTo(2));
        }
    }
}
