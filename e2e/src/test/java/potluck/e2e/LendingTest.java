package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** When a machine lends its slots, and when it does not. */
class LendingTest {
    @Test
    @Tag("full")
    void withoutASandboxSlotsAreLentOnlyOnRequest() {
        try (Lab lab = Lab.up(2).form("--slots 1", 1)) {
            Host host = lab.host(2);
            host.overlay("/usr");
            host.root("rm /usr/bin/bwrap");
            lab.join(host, "--slots 1").said("lends no slots", "bubblewrap is not installed", "--no-sandbox");
            assertThat(lab.host(1).node("h2").get("slots").asInt()).isZero();
            host.ok("potluck stop; potluck start --no-sandbox");
            assertThat(lab.host(1).ok("potluck nodes"))
                    .containsPattern("h2 .*no sandbox")
                    .containsOnlyOnce("no sandbox");
            lab.host(1)
                    .run("potluck run -n 2 --wait 0 true")
                    .exited(75)
                    .said("h2 cannot show this machine's files", "--copy");
            Lab.ACTS.forEach(mpi -> Lab.talk(lab.host(1), mpi, "--copy", lab.hosts));
            lab.host(1).ok("potluck run --copy -n 2 sh -c 'env -i setsid sleep 300 >/dev/null 2>&1 &'");
            lab.assertIdle();
        }
    }

    @Test
    @Tag("full")
    void aMachineInUseOrOutsideItsHoursTakesNoJobs() {
        try (Lab lab = Lab.up(2).form("--slots 1", 1)) {
            Host laptop = lab.host(2);
            laptop.root(
                    "mount -t tmpfs tmpfs /sys/class; mkdir -p /sys/class/power_supply/BAT0; echo Discharging >/sys/class/power_supply/BAT0/status");
            lab.join(laptop, "--slots 1 --when idle").said("on battery");
            assertThat(lab.host(1).node("h2").get("state").asText()).isEqualTo("in-use");
            lab.host(1).run("potluck run -n 2 --wait 1s true").exited(75);
            laptop.run("potluck stop; potluck start --when $(date -d '2 hours' +%H:%M)-$(date -d '3 hours' +%H:%M)")
                    .succeeded()
                    .said("lent only from");
            lab.host(1).run("potluck run -n 2 --wait 1s true").exited(75);
            laptop.ok("potluck stop; potluck start --when $(date -d '1 hour ago' +%H:%M)-$(date -d '1 hour' +%H:%M)");
            lab.host(1).ok("potluck run -n 2 --wait 10s true");
        }
    }

    @Test
    @Tag("full")
    void onALabMachineTheSystemLendsAndRankZeroRunsAsTheStudent() {
        try (Lab lab = Lab.up(2).form("--slots 1", 1)) {
            Host machine = lab.host(2);
            machine.root(
                    "install -d -o nobody /run/system; setpriv --reuid 65534 --regid 65534 --clear-groups env POTLUCK_HOME=/run/system /srv/lab/bin/potluck join --slots 1 "
                            + lab.invite());
            lab.join(machine, "").said("lending 0 slots", "another agent lends");
            assertThat(machine.ok(
                                    "mkdir work; cd work; potluck run -n 2 sh -c 'echo $POTLUCK_RANK $POTLUCK_NODE $(id -u) $PWD'")
                            .lines())
                    .containsExactlyInAnyOrder("0 h2 2002 /home/student/work", "1 h1 2002 /home/student/work");
            Lab.talk(machine, "openmpi", "", lab.hosts);
            lab.host(1).ok("potluck run --detach -n 1 --on h2 sleep 60");
            Lab.eventually(
                    20, () -> assertThat(machine.root("ps -o uid= -C sleep")).isEqualTo("65534"));
        }
    }

    @Test
    @Tag("full")
    void aClonedDiskIsNoticed() {
        try (Lab lab = Lab.up(3).form("--slots 1", 2)) {
            lab.host(3).ok("echo " + lab.host(2).ok("tar cz .local .config | base64 -w0") + " | base64 -d | tar xz");
            lab.host(3).run("potluck start").refused(125, "copy of h2", "potluck leave", "before cloning");
            Lab.talk(lab.host(1), "openmpi", "", lab.hosts.subList(0, 2));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"--sandbox", "--no-sandbox"})
    void aWorkerNeedsNeitherPerlNorUtilLinuxNorAHighLimitOnProcesses(String sandbox) {
        try (Lab lab = Lab.up(2).form("--slots 1", 1)) {
            Host worker = lab.host(2);
            worker.overlay("/usr");
            // The lab itself needs setpriv to become the user, so that one only leaves the user's PATH.
            worker.root("cd /usr/bin; rm perl* prlimit taskset nice setsid unshare mkfifo; mv setpriv /usr/sbin/");
            worker.run("command -v perl prlimit taskset nice setsid setpriv").exited(1);
            worker.ok("ulimit -u 1000; potluck join --slots 1 " + sandbox + " " + lab.invite());
            String options = sandbox.equals("--sandbox") ? "" : "--copy";

            Lab.ACTS.forEach(mpi -> Lab.talk(lab.host(1), mpi, options, lab.hosts));
            assertThat(lab.host(1)
                            .ok("potluck run " + options
                                    + " -n 1 --on h2 bash -c 'ulimit -Hu; cut -d\" \" -f19 /proc/self/stat'")
                            .lines())
                    .containsExactly("1000", "15");
            lab.assertIdle();
        }
    }

    @Test
    void aNodeForTheStaffRunsNoJobOfAnotherMember() {
        try (Lab lab = Lab.up(3).form("--slots 0", 2)) {
            lab.join(lab.host(3), "--slots 1 --tag staff-only");
            Lab.eventually(20, () -> assertThat(lab.host(2).nodeNames()).hasSize(3));
            String run = "potluck run -n 1 --wait 2s hostname";
            lab.host(1).run(run).printed("h3");
            lab.host(2).run(run).exited(75).said("h3 takes only the jobs of the pool's owner and staff");
            lab.host(1).ok("potluck staff add h2");
            Lab.eventually(20, () -> lab.host(2).run(run).printed("h3"));
        }
    }
}
