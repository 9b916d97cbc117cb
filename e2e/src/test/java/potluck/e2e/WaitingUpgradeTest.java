package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

/** A node of the release 09406cd is upgraded in place while jobs of every kind wait there. */
class WaitingUpgradeTest {
    private static final String OWN = "export PATH=~/.local/bin:$PATH; ";

    @Test
    void eachJobRunsOnceWithNoMoreRightsThanItAskedFor() {
        try (Lab lab = Lab.up(2)) {
            Host owner = lab.host(1);
            owner.ok("mkdir .local work; cp -R /opt/potluck-test/release-09406cd/{bin,lib} .local/");
            String invite = owner.ok(OWN + "potluck create physics --slots 0 >/dev/null; potluck invite");
            owner.write("work/job.sh", "#!/bin/sh\n#SBATCH -n 1 -o script.out\nsrun cat private\n");
            List<String> ids = owner.ok(OWN + """
                    cd work; echo mine >private; echo 1-3 >list
                    first=$(potluck run --detach -n 1 --env GREETING=hello sh -c 'echo $GREETING $(ls) >>plain.out')
                    echo $first
                    potluck run --detach -n 1 --after $first --output after.out /srv/lab/act.openmpi
                    potluck run --detach --array @list sh -c 'echo $POTLUCK_TASK >>task.$POTLUCK_TASK'
                    potluck batch job.sh
                    rm list job.sh""").lines().toList();
            assertThat(owner.ok(OWN + "potluck --version")).isEqualTo("potluck 0.2.0");

            owner.root(Guest.quoted(Lab.CHECKOUT + "/scripts/install") + " --no-build /home/student/.local");
            owner.ok(OWN + "echo 'live = true' >>.config/potluck/settings.toml; potluck restart");
            assertThat(owner.json(OWN + "potluck jobs --json"))
                    .extracting(job ->
                            job.get("id").asText() + " " + job.get("state").asText())
                    .isEqualTo(ids.stream().map(id -> id + " waiting").toList());
            lab.host(2).ok("potluck join --slots 1 " + invite);
            ids.forEach(id -> owner.ok(OWN + "timeout 60 potluck wait " + id));

            assertThat(owner.ok("cd work; cat plain.out")).startsWith("hello").doesNotContain("private");
            assertThat(owner.ok("cd work; cat task.* script.out after.out").lines())
                    .containsExactly("1", "2", "3", "mine", "rank 0 of 1 on h2, 64-bit");
            lab.assertIdle();
        }
    }
}
