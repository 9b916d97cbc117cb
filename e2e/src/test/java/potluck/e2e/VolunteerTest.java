package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** What other people's jobs can and cannot do on a volunteer's machine, which is host 1. */
class VolunteerTest extends SharedPool {
    private Host volunteer;

    @Override
    Lab form() {
        Lab fresh = Lab.up(2);
        volunteer = fresh.host(1);
        volunteer.ok(
                "echo private >secret; TOKEN=private potluck create --slots 2 --memory 200M --scratch 30M --processes 40");
        fresh.host(2).ok("potluck join --slots 0 " + volunteer.ok("potluck invite"));
        return fresh;
    }

    private Result job(String script) {
        submitter.write("job.sh", script);
        return submitter.run("potluck run -n 1 --time 60s bash job.sh");
    }

    @Test
    void aJobCannotReadTheVolunteersFilesOrReachTheAgent() {
        String socket = volunteer.ok("ls /tmp/potluck-$UID/*/socket");
        volunteer.ok("socat -u /dev/null UNIX:" + socket);
        job("cat /home/student/secret").exited(1).said("No such file");
        assertThat(submitter.ok("potluck run --copy -n 1 ls -A /home || true")).isEmpty();
        job("cat /home/student/.local/state/potluck/identity.json").exited(1).said("No such file");
        job("socat -u /dev/null UNIX:" + socket).exited(1).said("No such file");
        assertThat(job("cat /proc/*/environ /proc/*/cmdline | tr '\\0' '\\n'")
                        .succeeded()
                        .out())
                .doesNotContain("private", "AgentMain");
        job("kill -0 " + volunteer.agent()).exited(1);
        assertThat(
                        job("for d in / /usr /etc /dev /potluck/program /potluck/runtime /potluck/cell /tmp .; do touch $d/x 2>/dev/null && echo $d; done; rm x")
                                .lines())
                .containsExactly("/tmp", ".");
    }

    @Test
    void aJobCannotReachTheDesktopsAbstractSocketWhereTheKernelCanStopIt() {
        Running desktop =
                volunteer.start("echo $$ >pid; exec socat ABSTRACT-LISTEN:/tmp/.X11-unix/X0,fork SYSTEM:'echo screen'");
        String connect = "socat -u ABSTRACT-CONNECT:/tmp/.X11-unix/X0 -";
        Lab.eventually(5, () -> assertThat(volunteer.run(connect).text()).isEqualTo("screen"));
        boolean kernelCan = // Landlock has had scopes since its sixth version.
                Integer.parseInt(volunteer.ok("perl -e 'print syscall(444, 0, 0, 1)'")) >= 6;
        assertThat(job(connect).text()).isEqualTo(kernelCan ? "" : "screen");
        volunteer.ok("kill $(cat pid)");
        desktop.finish();
    }

    @Test
    void aJobSeesNothingOfAnotherAndDoesNotOutliveItsEnd() {
        String other =
                submitter.ok("potluck run --detach -n 1 sh -c 'echo theirs | tee /tmp/t /dev/shm/t mine; sleep 200'");
        Lab.eventually(
                20, () -> assertThat(submitter.ok("potluck logs " + other)).isEqualTo("theirs"));
        assertThat(job("grep -rls theirs --exclude=job.sh -D skip /tmp /dev/shm /potluck; pgrep sleep")
                        .out())
                .isEmpty();
        submitter.ok("potluck cancel " + other);
        job("(prlimit --locks=1 env -i setsid nohup sleep 300 >/dev/null 2>&1 &); sleep 0.3; pgrep sleep")
                .succeeded();
        assertThat(volunteer.strays()).isEmpty();
    }

    @Test
    void ranksShareMemoryAndRunAtLowPriority() {
        assertThat(submitter
                        .ok("OMPI_MCA_btl=self,vader potluck run -n 2 /srv/lab/act.openmpi")
                        .lines())
                .hasSize(2);
        assertThat(job("nice").text()).isEqualTo("15");
        job("[ ! -e /proc/self/autogroup ] || until grep -q 'nice 15' /proc/self/autogroup; do sleep 0.1; done")
                .succeeded();
    }

    @Test
    void aJobOverALimitIsEndedAndToldWhich() {
        job("ulimit -x 1; python3 -c 'import time; a = b\"x\" * 400_000_000; time.sleep(50)'")
                .exited(125)
                .said("on h1", "limit on memory", "may use 200M there", "--memory");
        job("head -c 300M /dev/zero >/dev/shm/x; sleep 50").exited(125).said("limit on memory");
        job("for i in {1..60}; do sleep 50 & done; wait").exited(125).said("limit on processes");
        job("head -c 60M /dev/zero >/tmp/x; sleep 50").exited(125).said("limit on scratch space");
        job("exec 3>/tmp/x; rm /tmp/x; head -c 60M /dev/zero >&3; sleep 50")
                .exited(125)
                .said("limit on scratch space");
    }

    @Test
    void pauseTakesNoNewJobsAndPauseNowGivesTheMachineBack() {
        Running run = submitter
                .start("potluck run -n 2 /srv/lab/act.openmpi stay 200")
                .awaitLines(2);
        volunteer.run("potluck pause").succeeded().said("1 job will finish first");
        Lab.eventually(
                3, () -> assertThat(submitter.node("h1").get("state").asText()).isEqualTo("paused"));
        assertThat(run.isAlive()).isTrue();
        volunteer.run("potluck pause --now").succeeded().within(2);
        assertThat(volunteer.strays()).isEmpty();
        run.finish().exited(75).said("h1", "took the machine back");
        Running waiting = submitter.start("potluck run -n 1 true").awaitSaying("waiting");
        volunteer.ok("potluck resume");
        waiting.finish().succeeded();
        assertThat(volunteer.ok("potluck guests")).containsPattern("student +h2 +2 +/srv/lab/act.openmpi");
    }
}
