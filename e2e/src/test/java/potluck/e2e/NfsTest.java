package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The kernel's NFS server and autofs, as {@code share setup} configures them. */
class NfsTest {
    private static final String BUILD =
            "echo 'int puts(const char *); int main(void) { puts(\"%s\"); }' | cc -xc - -o program";
    private static final String ETC = "find /etc -type f -exec cksum {} + | sort | cksum";

    @Test
    @Tag("full")
    void jobsRunFromTheMountAndFallBackWhenTheServerStops() {
        try (Lab lab = Lab.up(2)) {
            List<Guest> guests = lab.hosts.stream().map(Guest::new).toList();
            guests.forEach(Guest::boot);
            guests.forEach(Guest::awaitBoot);
            Guest server = guests.get(0);
            Guest client = guests.get(1);
            server.ok("potluck create --slots 1");
            joinInAControlGroup(client, server.ok("potluck invite"));
            Lab.eventually(60, () -> assertThat(server.ok("potluck nodes")).contains("g2"));
            assertThatTheKernelLimitsMemory(server, client);

            String before = server.root(ETC);
            assertThat(server.root("SUDO_USER=student potluck share setup --dry-run"))
                    .contains("198.18.0.0/24", "/etc/exports.d/potluck.exports");
            assertThat(server.root(ETC)).isEqualTo(before);
            server.root("export SUDO_USER=student; potluck share setup; potluck share setup");
            assertThat(client.root("potluck share setup --client-only; exportfs"))
                    .doesNotContain("198.18.0.0/24(", "potluck.exports");
            assertThat(server.root("exportfs -v | grep -A1 /srv/potluck"))
                    .contains("198.18.0.0/24", ",ro,", ",all_squash");
            Lab.eventually(
                    60, () -> assertThat(server.ok("potluck share status")).containsPattern("g2 +nfs"));

            for (String version : List.of("old", "new")) {
                assertThat(server.ok(BUILD.formatted(version) + "; potluck run -q -n 2 ./program")
                                .lines())
                        .containsExactly(version, version);
                assertThat(filesOfLastJob(server)).containsExactly("local", "nfs");
            }
            assertThat(server.ok("potluck run -v -n 2 /srv/lab/act.openmpi"))
                    .contains("rank 1 of 2 on g2", "files: 0 B sent", "serves them PMI");
            assertThat(server.ok("potluck run -v -n 2 /srv/lab/act.orted"))
                    .contains("rank 1 of 2 on g2", "files: 0 B sent", "--hostfile /srv/potluck/");
            assertThat(filesOfLastJob(server)).containsExactly("local", "nfs");

            assertThatOneHomeServesTwoMachines(server, client);

            server.root("rpc.nfsd 0");
            String fallback = server.ok("potluck run -v -n 2 ./program");
            Matcher staging = Pattern.compile("stage (\\d+) ms").matcher(fallback);
            assertThat(staging.find()).as(fallback).isTrue();
            assertThat(Integer.parseInt(staging.group(1))).isLessThan(5000);
            assertThat(filesOfLastJob(server)).containsExactly("local", "staged");

            server.root("potluck share remove");
            assertThat(server.root(ETC)).isEqualTo(before);
            assertThat(server.root("exportfs")).doesNotContain("potluck");
        }
    }

    /** As systemd would start it with Delegate=yes. Unlike the test machine's, a guest's kernel can do that. */
    private static void joinInAControlGroup(Guest guest, String invite) {
        guest.root("""
                cd /sys/fs/cgroup; echo +memory >cgroup.subtree_control; mkdir agent; chown -R student agent
                HOME=/home/student setsid -f sh -c 'echo $$ >agent/cgroup.procs; exec setpriv --reuid student --regid 65534 --clear-groups \\
                  potluck join %s --foreground --slots 1 --memory 150M' >/tmp/agent.out 2>&1
                """.formatted(invite));
    }

    private static void assertThatTheKernelLimitsMemory(Guest submitter, Guest worker) {
        assertThat(submitter.ok("potluck run -n 1 --on g2 tail /dev/zero || echo exit $?"))
                .contains("limit on memory", "exit 125");
        assertThat(worker.root("cat /sys/fs/cgroup/agent/potluck-jobs/memory.events"))
                .containsPattern("oom_kill [1-9]");
    }

    private static void assertThatOneHomeServesTwoMachines(Guest server, Guest client) {
        server.root(
                "mkdir /srv/home; mount -t tmpfs home /srv/home; exportfs -o rw,no_root_squash,fsid=7 198.18.0.0/24:/srv/home");
        List<Guest> both = List.of(server, client);
        both.forEach(guest -> guest.root("mkdir /nfs; mount -t nfs4 198.18.0.101:/srv/home /nfs"));
        String invite = server.root("export HOME=/nfs; potluck create --slots 0 >/dev/null 2>&1; potluck invite");
        assertThat(client.root("export HOME=/nfs; potluck join --slots 1 " + invite))
                .contains("The pool has 2 nodes");
        assertThat(server.root("ls /srv/home/.local/state/potluck").lines())
                .containsExactly("machine-020000000101", "machine-020000000102");
        assertThatALiveJobUsesNfsOnlyAsTheSameUser(server);
        both.forEach(guest -> guest.root("HOME=/nfs potluck stop; umount -l /nfs"));
    }

    /** Root is one user on both machines, and the students are two. */
    private static void assertThatALiveJobUsesNfsOnlyAsTheSameUser(Guest server) {
        String job =
                "cd /nfs/case; potluck run -q --live --no-software --on g2 -n 1 sh -c 'stat -f -c %T . >type'; cat type; rm type";
        assertThat(server.root("mkdir -m 777 /nfs/case; export HOME=/nfs; " + job))
                .isEqualTo("nfs");
        assertThat(server.ok(job)).startsWith("fuse");
    }

    private static List<String> filesOfLastJob(Guest guest) {
        List<JsonNode> jobs = Host.parse(guest.ok("potluck jobs --all --json"));
        return jobs.get(jobs.size() - 1).get("nodes").findValuesAsText("files");
    }
}
