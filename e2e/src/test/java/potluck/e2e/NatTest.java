package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** One member that can be dialled, and three behind routers of each kind, all with the same private address. */
class NatTest extends SharedPool {
    private static final String SECRET = "a-secret-that-ranks-exchange";

    private String joinedLast;

    @Override
    Lab form() {
        Lab fresh = Lab.up(4);
        fresh.host(2).control("nat", "tcp");
        fresh.host(3).control("nat", "home");
        fresh.host(4).control("nat", "strict");
        fresh.create("--slots 1");
        for (Host host : fresh.hosts.subList(1, 4))
            joinedLast = fresh.join(host, "--slots 1").err();
        Lab.awaitPool(4, fresh.hosts);
        return fresh;
    }

    static List<String> mpis() {
        return Lab.FULL ? Lab.allActs() : Lab.ACTS;
    }

    @ParameterizedTest
    @MethodSource("mpis")
    void aJobFromBehindTheStrictestRouterRunsOnAllFour(String mpi) {
        Lab.talk(submitter, mpi, "", lab.hosts).said("network: overlay", "is behind NAT");
        assertThat(submitter.lastJob().get("network").asText()).isEqualTo("overlay");
    }

    @Test
    void peopleSeeEachPath() {
        assertThat(joinedLast).contains("--guest-network none");
        assertThat(submitter.nodes())
                .map(node -> node.get("path").asText() + " " + node.get("via").asText())
                .containsExactly("direct null", "self null", "relayed h1", "relayed h1");
        assertThat(submitter.ok("potluck nodes")).containsPattern("h4 .* relayed by h1, [\\d.]+ ms");
        assertThat(submitter.ok("potluck doctor").replaceAll("\\s+", " "))
                .contains(
                        "h2 to h3: relayed by h1",
                        "h3 is behind NAT, at 198.18.0.3; its router keeps ports",
                        "h4 is behind NAT, at 198.18.0.4; its router changes ports",
                        "--advertise 198.18.0.4");
    }

    @Test
    void filesTravelBothWays() {
        submitter.ok("head -c 5000000 /dev/urandom >data");
        submitter.ok("potluck run --each-node --input data /bin/sh -c 'cp data copy.$POTLUCK_NODE'");
        submitter.ok("for node in h1 h3 h4; do cmp data copy.$node; done");
    }

    @Test
    void aDirectNetworkIsRefusedWithItsCause() {
        submitter
                .run("potluck run -n 4 --network direct /srv/lab/act.openmpi")
                .exited(125)
                .within(10)
                .said("remedy");
    }

    @Test
    @Tag("full")
    void hpccPasses() {
        RealProgramsTest.assertHpccPasses(submitter, 2, 2);
    }

    /** The capture is of every packet on the relay's own machine, its loopback included, and so of its wire too. */
    @Test
    void theRelaySeesNoPlaintext() {
        submitter.write("tell.c", """
            #include <mpi.h>
            #include <stdio.h>
            #include <string.h>
            int main(void) {
              static char text[200000];
              int rank;
              MPI_Init(NULL, NULL);
              MPI_Comm_rank(MPI_COMM_WORLD, &rank);
              for (int at = 0; rank == 0 && at < 199000; at += 40) strcpy(text + at, "%s");
              MPI_Bcast(text, sizeof text, MPI_CHAR, 0, MPI_COMM_WORLD);
              puts(text);
              return MPI_Finalize();
            }""".formatted(SECRET));
        submitter.ok("mpicc.openmpi -o tell tell.c");
        Host relay = lab.host(1);
        relay.root("""
            tcpdump -i any -B 65536 --immediate-mode -U -Z root -w /run/capture >/run/log 2>&1 & echo $! >/run/pid
            until grep -q listening /run/log; do sleep 0.1; done""");
        assertThat(submitter.ok("potluck run -n 3 --exclude h1 ./tell").lines())
                .containsExactly(SECRET, SECRET, SECRET);
        relay.root(
                "echo a-control-in-the-clear >/dev/udp/198.18.0.2/9; until grep -aq a-control /run/capture; do sleep 0.1; done; kill $(cat /run/pid)");
        assertThat(Long.parseLong(relay.root("stat -c %s /run/capture"))).isGreaterThan(800_000);
        assertThat(relay.root("grep -ac " + SECRET + " /run/capture || true")).isEqualTo("0");
    }
}
