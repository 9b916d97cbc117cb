package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** More than 32 real agents, which is where they begin to spare each other handshakes. */
@Tag("full")
class LectureHallTest {
    private static final int SIZE = 36;

    @Test
    void newAgentsRunJobsOnAllWhoeverIsBehindNat() {
        try (Lab lab = Lab.up(SIZE)) {
            for (int number = 3; number <= SIZE; number += 3)
                lab.host(number).control("nat", number == SIZE ? "strict" : "home");
            lab.create("--slots 1");
            for (Host host : lab.hosts.subList(1, SIZE)) lab.join(host, "--slots 1");
            Host onTheLan = lab.host(2);
            Host atHome = lab.host(3);
            Lab.awaitPool(SIZE, List.of(onTheLan, atHome));

            for (Host submitter : List.of(onTheLan, atHome))
                assertThat(submitter.ok("potluck run -n " + SIZE + " hostname").lines())
                        .hasSize(SIZE)
                        .doesNotHaveDuplicates();

            Lab.eventually(20, () -> assertThat(paths(onTheLan)).contains("h33 direct", "h36 direct"));
            Lab.eventually(20, () -> assertThat(paths(atHome)).contains("h32 direct", "h33 punched", "h36 relayed"));
            assertThat(lab.host(5).ok("potluck doctor").lines()).hasSizeLessThan(50);
        }
    }

    private static List<String> paths(Host host) {
        return host.nodes().stream()
                .map(node -> node.get("name").asText() + " " + node.get("path").asText())
                .toList();
    }
}
