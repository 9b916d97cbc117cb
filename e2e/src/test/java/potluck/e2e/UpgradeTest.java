package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A pool that the release f8dc67c made and used is upgraded in place, one node at a time. */
@Tag("full")
class UpgradeTest {
    private static final String RELEASE = "/opt/potluck-test/release-f8dc67c";
    private static final String OWN = "export PATH=~/.local/bin:$PATH; ";
    private static final List<String> LISTINGS =
            List.of("nodes --json", "jobs --all --json", "guests --json", "share status --json", "doctor --json");

    private static String ok(Host host, String script) {
        return host.ok(OWN + script);
    }

    private static Result run(Host host, String script) {
        return host.run(OWN + script);
    }

    private static void upgrade(Host host) {
        host.root(Guest.quoted(Lab.CHECKOUT + "/scripts/install") + " --no-build /home/student/.local");
    }

    @Test
    void whatTheReleaseStoredAndOfferedKeepsWorking() {
        try (Lab lab = Lab.up(3)) {
            Host owner = lab.host(1);
            Host member = lab.host(2);
            List<Host> both = List.of(owner, member);
            both.forEach(host -> host.ok("mkdir .local; cp -R " + RELEASE + "/{bin,lib} .local/"));
            assertThat(ok(owner, "potluck --version")).isEqualTo("potluck 0.1.0");
            String invite = ok(
                    owner,
                    "potluck create physics --slots 1 --tag room-12 >/dev/null; potluck policy --max-ranks 8 >/dev/null; potluck invite");
            ok(
                    member,
                    "potluck join --slots 1 --memory 2G " + invite + "; echo '# mine' >>.config/potluck/settings.toml");
            String failed = ok(
                    owner,
                    "echo old >result; potluck run --detach -n 1 --on h2 sh -c 'echo said; echo new >result; exit 3'");
            run(owner, "potluck wait " + failed).exited(3);
            ok(member, "potluck run -n 2 /srv/lab/act.openmpi");
            List<Stored> before = both.stream().map(Stored::on).toList();
            List<JsonNode> nodes = Host.parse(ok(owner, "potluck nodes --json"));
            Offer offered = Offer.of(owner);

            upgrade(owner);
            run(owner, "potluck run -n 1 true").refused(125, "different versions", "potluck stop");
            run(owner, "potluck stop; potluck start").succeeded().said("h2", "upgrade");
            assertThat(run(owner, "potluck doctor").out()).containsPattern("upgrade.* h2");

            ok(member, "potluck stop");
            lab.host(3)
                    .run("POTLUCK_HOME=/tmp/old " + RELEASE + "/bin/potluck join " + invite)
                    .refused(125, "upgrade potluck on this machine");

            upgrade(member);
            ok(member, "potluck start");
            Lab.awaitPool(2, both);
            assertThat(both).zipSatisfy(before, (host, then) -> Stored.on(host).assertKeeps(then));
            assertThat(Host.parse(ok(owner, "potluck nodes --json")))
                    .zipSatisfy(
                            nodes, (now, then) -> assertThat(now.properties()).containsAll(then.properties()));
            assertThat(ok(
                                    owner,
                                    "potluck logs %s; cat result %s/jobs/%1$s/replaced/result"
                                            .formatted(failed, Host.STATE))
                            .lines())
                    .containsExactly("said", "new", "old");
            run(owner, "potluck wait " + failed).exited(3).said("rank 0 on h2 exited with status 3");

            lab.host(3).ok("potluck join --slots 1 " + invite);
            assertThat(Lab.nodesIn(run(member, "mpi_submit -n 3 --time 60s /srv/lab/act.openmpi")
                            .succeeded()))
                    .containsExactlyInAnyOrder("h1", "h2", "h3");
            Offer.of(owner).assertIncludes(offered);
            assertThat(ok(owner, "potluck policy --max-ranks none --max-slots 3 --max-time 90s"))
                    .containsPattern("max-ranks +none")
                    .containsPattern("max-slots +3")
                    .containsPattern("max-time +1m30s");
            lab.assertIdle();
        }
    }

    /** A node's jobs, guests and policy as the commands show them, and its settings. */
    private record Stored(List<JsonNode> records, String settings) {
        static Stored on(Host host) {
            return new Stored(
                    Stream.of(
                                    "potluck jobs --all --json",
                                    "potluck guests --json",
                                    "echo [; potluck policy --json; echo ]")
                            .flatMap(listing -> Host.parse(ok(host, listing)).stream())
                            .toList(),
                    ok(host, "cat .config/potluck/settings.toml"));
        }

        /** A record may gain keys. */
        void assertKeeps(Stored earlier) {
            assertThat(settings).isEqualTo(earlier.settings);
            assertThat(records)
                    .zipSatisfy(
                            earlier.records,
                            (now, then) -> assertThat(now.properties()).containsAll(then.properties()));
        }
    }

    /** The names that scripts rely on, each with the command or page that has it. */
    private record Offer(Set<String> names) {
        static Offer of(Host host) {
            Set<String> names = new TreeSet<>(ok(host, """
                    for command in $(potluck --help | sed -n '/^Commands:/,/^$/s/^  \\([a-z]*\\) .*/\\1/p' | grep .) 'share setup'; do
                      potluck $command --help | grep -oE -- '(^| )--?[a-z][a-z-]*' | sed "s/^ */$command /"
                    done""").lines().toList());
            for (String listing : LISTINGS)
                Host.parse(run(host, "potluck " + listing).out())
                        .forEach(row -> row.fieldNames().forEachRemaining(key -> names.add(listing + " " + key)));
            names.addAll(ok(
                            host,
                            "page=$(potluck dashboard); curl -fsS --noproxy '*' -o /dev/null $page; curl -fsS --noproxy '*' ${page}metrics | grep '^# TYPE'")
                    .lines()
                    .toList());
            assertThat(names)
                    .contains("run --ranks-per-node", "join --when", "nodes --json free", "# TYPE potluck_nodes gauge");
            return new Offer(names);
        }

        void assertIncludes(Offer earlier) {
            assertThat(names).containsAll(earlier.names);
        }
    }
}
