package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Coming back to a pool whose addresses have changed, on a machine that has its own idea of Java. */
@Tag("full")
class RejoinTest {
    @Test
    void aNodeBehindNatSaysThatItIsAloneAndAFreshInviteBringsItBack() {
        try (Lab lab = Lab.up(2)) {
            Host owner = lab.host(1);
            Host student = lab.host(2);
            student.control("nat", "home");
            lab.form("--slots 1");
            student.ok("potluck stop");
            owner.ok("potluck stop");
            owner.root("ip address flush dev eth0; ip address add 198.18.0.77/24 dev eth0");
            owner.ok("potluck start");

            Result started =
                    student.run("JAVA_TOOL_OPTIONS=-XX:+UseG1GC potluck start").succeeded();
            assertThat(started.said("it is alone", "fresh invite").err()).doesNotContain("Back in the pool");
            assertThat(student.run("potluck doctor").exited(1).text()).contains("no other member");

            student.run("potluck join " + owner.ok("potluck invite"))
                    .succeeded()
                    .said("Back in the pool physics");
            assertThat(student.ok("potluck run -n 2 sh -c 'echo $POTLUCK_NODE'").lines())
                    .containsExactlyInAnyOrder("h1", "h2");
        }
    }
}
