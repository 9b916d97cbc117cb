package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The owner's controls, and the course. */
class TeacherTest {
    @Test
    @Tag("full")
    void anEvictedNodeStaysOutAndTheOthersStayIn() {
        try (Lab lab = Lab.up(4).form("--slots 1", 3)) {
            Host owner = lab.host(1);
            Host evicted = lab.host(3);
            List<Host> members = lab.hosts.subList(0, 2);
            Running job = evicted.start("potluck run -n 3 /srv/lab/act.openmpi stay 200")
                    .awaitLines(3);
            lab.host(2).run("potluck evict h3").refused(125, "owner");
            lab.host(2).run("potluck invite --retire").refused(125, "owner");
            owner.ok("potluck evict h3");
            Lab.eventually(
                    10,
                    () -> members.forEach(host -> {
                        assertThat(host.nodeNames()).containsExactly("h1", "h2");
                        assertThat(host.strays()).isEmpty();
                    }));
            assertThat(job.finish().status()).isIn(75, 125);
            Lab.eventually(10, () -> evicted.run("potluck nodes").refused(125, "evicted"));

            // With the owner off and its own copy of the policy gone, a restarted member still turns it away.
            owner.ok("potluck stop");
            lab.host(2).ok("potluck stop; potluck start");
            evicted.run("rm " + Host.STATE + "/policy.json; potluck start").refused(125, "evicted");
            evicted.run("potluck leave 2>/dev/null; potluck join " + lab.invite())
                    .refused(125, "retired");

            String second = owner.ok("potluck start; potluck invite");
            lab.host(4).ok("potluck join --slots 1 " + second);
            assertThat(owner.ok("potluck invite --retire")).isNotEqualTo(second);
            evicted.run("potluck join " + second).refused(125, "retired");
            lab.host(4).ok("potluck stop; potluck start");
            Lab.talk(lab.host(4), "openmpi", "", List.of(owner, lab.host(2), lab.host(4)));
        }
    }

    @Test
    void everyExampleGivesItsKnownResult() {
        try (Lab lab = Lab.up(2).form("--slots 2")) {
            lab.host(2).ok("/srv/lab/lib/potluck/examples/check potluck run --check");
            assertThat(lab.host(2)
                            .ok(
                                    "cp -r /srv/lab/lib/potluck/examples course; cd course; make pi; potluck batch --wait pi.sbatch 1000000; cat pi-*.out")
                            .lines())
                    .filteredOn(line -> line.startsWith("Time: "))
                    .hasSize(3);
            lab.assertIdle();
        }
    }
}
