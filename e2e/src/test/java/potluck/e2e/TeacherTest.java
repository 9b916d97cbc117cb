package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

/** The owner's controls, and fairness in a class. */
class TeacherTest {
    @Test
    void thePolicyHoldsWhileTheOwnerIsOff() {
        try (Lab lab = Lab.up(3).form("--slots 2")) {
            Host student = lab.host(2);
            student.run("potluck policy --max-ranks 9").refused(125, "owner");
            lab.host(1).ok("potluck policy --max-ranks 2 --max-slots 3 --max-time 4s; potluck stop");
            student.ok("potluck stop; potluck start");
            student.run("potluck run -n 3 true").refused(125, "the most for one job is 2");
            student.run("potluck run -n 2 --cpus-per-rank 2 true").refused(125, "the most for one submitter is 3");
            student.run("potluck run -n 1 --time 1m true").refused(125, "the longest run is 4s");
            Running first =
                    student.start("potluck run -n 2 sh -c 'echo up; sleep 200'").awaitLines(2);
            student.run("potluck run -n 2 --anywhere true").succeeded().said("allows one submitter 3 slots");
            first.finish().exited(124).said("policy allows 4s");
        }
    }

    @Test
    void thirtyQueuedJobsDelayAnothersByAboutOne() {
        try (Lab lab = Lab.pool(2)) {
            Host greedy = lab.host(1);
            String gate = greedy.ok("potluck run --detach -n 2 sleep 200");
            greedy.ok("for i in {1..30}; do potluck run --detach -n 2 sleep 0.3; done");
            Running single = lab.host(2).start("potluck run -n 2 true").awaitSaying("waiting");
            greedy.ok("potluck cancel " + gate);
            single.finish().succeeded();
            long started = lab.host(2).json("potluck jobs --all --json").stream()
                    .filter(job -> job.get("submitter").asText().equals("h2"))
                    .findFirst()
                    .orElseThrow()
                    .get("started")
                    .asLong();
            assertThat(greedy.json("potluck jobs --all --json").stream()
                            .filter(job -> !job.get("id").asText().equals(gate)
                                    && job.get("submitter").asText().equals("h1")
                                    && job.get("started").asLong(Long.MAX_VALUE) < started))
                    .hasSizeLessThanOrEqualTo(2);
        }
    }

    @Test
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
            lab.host(2).ok("/srv/lab/lib/potluck/examples/check potluck run");
            lab.assertIdle();
        }
    }
}
