package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The Debian package's units under a real systemd, in a guest whose control groups are its own. */
class ServiceTest {
    private final Guest guest = new Guest(new Host(2));

    private String root(String script) {
        return guest.root("/srv/lab/guest-systemd run " + Guest.quoted("PATH=/usr/sbin:/usr/bin; " + script));
    }

    private String student(String script) {
        return root(Guest.asStudent(script));
    }

    @Test
    @Tag("full")
    void bothUnitsLendSlotsAndComeBackAfterAReboot() {
        String deb = Packages.deb();
        try (Lab lab = Lab.up(2)) {
            lab.create("--slots 1");
            Host owner = lab.host(1);
            guest.boot();
            guest.awaitBoot();

            guest.root("/srv/lab/guest-systemd boot");
            root("dpkg -i --no-triggers " + deb + "; [ $(systemctl is-active potluck) = inactive ]");
            root(
                    "install -m 600 <(echo %s) /etc/potluck/invite; echo 'POTLUCK_OPTIONS=\"--name lab --slots 1\"' >/etc/default/potluck; systemctl restart potluck"
                            .formatted(lab.invite()));
            Lab.eventually(90, () -> assertThat(owner.nodeNames()).containsExactly("h1", "lab"));
            assertThat(owner.node("lab").get("sandbox").asBoolean()).isTrue();
            assertThat(Lab.nodesIn(owner.run("potluck run -n 2 --wait 20s --time 100s /srv/lab/act.openmpi")
                            .succeeded()))
                    .containsExactlyInAnyOrder("h1", "lab");
            assertThat(root("potluck-system guests; cat /var/lib/potluck/agent.log"))
                    .contains("act.openmpi", "the kernel limits jobs' memory");

            String job = owner.ok(
                    "potluck run --detach --copy --on lab -n 1 --patience 5m --output out /srv/lab/steady.openmpi 3000");
            for (String fault : List.of("kill -KILL $(cat /run/potluck/*/lock)", "systemctl reload potluck")) {
                Lab.eventually(
                        60,
                        () -> assertThat(owner.ok("cat out 2>/dev/null || true"))
                                .contains("step"));
                String before = root("cat /run/potluck/*/lock");
                root(fault);
                Lab.eventually(
                        90,
                        () -> assertThat(root("cat /run/potluck/*/lock"))
                                .isNotEmpty()
                                .isNotEqualTo(before));
                int lines = Integer.parseInt(owner.ok("wc -l <out"));
                Lab.eventually(
                        120,
                        () -> assertThat(Integer.parseInt(owner.ok("wc -l <out")))
                                .isGreaterThan(lines + 20));
            }
            assertThat(owner.lastJob().get("attempt").asInt()).isZero();
            assertThat(root("grep -c 'the kernel limits' /var/lib/potluck/agent.log*"))
                    .isNotEqualTo("1");
            owner.run("potluck cancel " + job + "; potluck wait " + job).exited(130);

            student("potluck join --name laptop --slots 1 " + lab.invite());
            // On a desktop, polkit lets users do this for themselves.
            root("loginctl enable-linger student; systemctl start user@$(id -u student)");
            assertThat(student("potluck service enable")).contains("Enabled potluck.service");
            assertThat(root("cat /proc/$(cat /tmp/potluck-$(id -u student)/*/lock)/cgroup"))
                    .contains("user@", "potluck.service");

            guest.root("/srv/lab/guest-systemd boot");
            Lab.eventually(
                    120, () -> assertThat(student("potluck nodes || true")).contains("lab ", "laptop ", "h1 "));
            assertThat(owner.ok("potluck run -n 3 --wait 60s --retries 2 sh -c 'echo $POTLUCK_NODE'")
                            .lines())
                    .containsExactlyInAnyOrder("h1", "lab", "laptop");

            assertThat(student("potluck service disable")).contains("no longer starts at boot", "still running");
            assertThat(student("potluck leave; find .config/systemd -name 'potluck*'"))
                    .isEqualTo("Left the pool.");
            assertThat(root("dpkg -r --no-triggers potluck >/dev/null; pgrep java || ls /var/lib/potluck /etc/potluck"))
                    .contains("identity.json", "invite");
            Lab.awaitPool(1, List.of(owner));
        }
    }
}
