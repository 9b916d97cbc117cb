package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Jobs with {@code --sandbox}, whose ranks are confined on their own machine too. */
class OwnSandboxTest extends SharedPool {
    @Override
    Lab form() {
        return Lab.pool(2);
    }

    @BeforeEach
    void newProject() {
        submitter.ok("rm -rf lab; mkdir lab; echo secret >lab/private; echo given >lab/named");
    }

    private Result inLab(String script) {
        return submitter.run("cd lab; " + script);
    }

    @ParameterizedTest
    @MethodSource("potluck.e2e.Lab#allActs")
    void everyLauncherWorksInIt(String mpi) {
        Lab.talk(submitter, mpi, "--sandbox", lab.hosts);
    }

    @ParameterizedTest
    @ValueSource(strings = {"--network overlay", "--copy", "--live", "--shared-dir", "--patience 1m"})
    void itWorksWithOtherOptions(String options) {
        assertThat(inLab("potluck run --sandbox -n 2 " + options + " /srv/lab/act.orted")
                        .succeeded()
                        .lines())
                .hasSize(2);
    }

    @Test
    void aLauncherNeedsNoSlotOfItsOwn() {
        Lab.talk(submitter, "mpich", "--sandbox --on h1", List.of(lab.host(1)));
    }

    /** Its mounts here then end at once, while its streams are still being closed. */
    @Test
    void aJobWithNoProcessHereEndsWellEveryTime() {
        submitter.ok("cd lab; for _ in $(seq 25); do potluck run --sandbox --on h1 -n 1 true; done");
    }

    @Test
    void rankZeroHasOnlyWhatAJobMaySee() {
        inLab("potluck run --sandbox -n 1 cat named").printed("given");
        inLab("echo input | potluck run --sandbox -n 1 sh -c 'cat >made'; cat made")
                .printed("input");
        inLab("potluck run -n 1 sh -c 'cat priv*'").printed("secret");
        inLab("potluck run --sandbox -n 1 sh -c 'cat priv*'").refused(125, "rank 0 on h2", "private");
        assertThat(inLab("potluck run --sandbox -n 1 cat " + Host.STATE + "/identity.json")
                        .exited(1)
                        .out())
                .isEmpty();
        assertThat(submitter.ok("potluck guests --json")).doesNotContain("named");
    }

    @Test
    void aScriptsStepsAndAnArraysTasksAreConfined() {
        String where = "sh -c '[ -d /potluck ] && echo inside || echo outside'";
        inLab("potluck alloc --sandbox -n 2 srun " + where)
                .printed("inside", "inside")
                .said("only the steps");
        inLab("potluck alloc -n 2 sh -c \"potluck run --sandbox -n 1 " + where + "; srun -n 1 -w h2 " + where + "\"")
                .printed("inside", "outside");
        inLab("potluck run --sandbox --array 1-3 --on h2 " + where).printed("inside", "inside", "inside");
        inLab("potluck batch --sandbox --wrap date").refused(2, "starts no step");
    }

    @ParameterizedTest
    @ValueSource(strings = {"-n 2", "-n 1 --on h1"})
    void aPatientJobOutlivesItsAgent(String place) {
        submitter.write("lab/job.sh", """
                exec 3>>log.$POTLUCK_RANK
                date +%s%N >&3
                until [ -e go ]; do sleep 0.1; done
                echo ended >&3
                """);
        String job = inLab("potluck run --detach --sandbox --patience 1m --mpi /usr/bin/mpiexec.mpich " + place
                        + " sh job.sh")
                .succeeded()
                .text();
        Lab.eventually(20, () -> assertThat(inLab("cat log.0").lines()).hasSize(1));
        String begun = inLab("cat log.0").text();
        submitter.ok("potluck restart --force");
        inLab("touch go; potluck wait " + job + " >/dev/null; cat log.0").printed(begun, "ended");
    }
}
