package potluck.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Base64;

/** A User-Mode Linux guest, or an emulated Arm machine, inside a test host. Its commands' stdout and stderr come as one. */
record Guest(Host host) {
    void boot() {
        Lab.command("guest", "on", "" + host.number(), "/srv/lab/guest-boot", "" + host.number());
    }

    void bootArm() {
        Lab.command("arm", "on", "" + host.number(), "/srv/lab/arm-boot", "" + host.number());
    }

    void awaitBoot() {
        Lab.eventually(90, () -> assertThat(send("echo up").out()).contains("up"));
    }

    private Result send(String script) {
        String encoded = Base64.getEncoder().encodeToString(script.getBytes(UTF_8));
        return host.run(
                "echo 'bash -ec \"$(echo %s | base64 -d)\" </dev/null >/tmp/out.$$ 2>&1; s=$?; cat /tmp/out.$$; echo status=$s' | socat -t 200 - TCP:198.18.0.10%d:2222,connect-timeout=2"
                        .formatted(encoded, host.number()));
    }

    String root(String script) {
        String output = send(script).succeeded().text();
        assertThat(output).as(script).endsWith("status=0");
        return output.substring(0, output.lastIndexOf("status=")).strip();
    }

    String ok(String script) {
        return root(asStudent(script));
    }

    static String asStudent(String script) {
        return "cd /home/student; setpriv --reuid student --regid 65534 --clear-groups env HOME=$PWD USER=student bash -ec "
                + quoted(script);
    }

    static String quoted(String script) {
        return "'" + script.replace("'", "'\\''") + "'";
    }
}
