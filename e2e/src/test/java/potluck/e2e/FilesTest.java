package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Staging at size, a directory that all hosts mount, and workers that differ from the submitter. */
class FilesTest {
    @Test
    void aMountedShareIsUsedWhereItCanBeReadAndTakesMpiIo() {
        try (Lab lab = Lab.up(3)) {
            lab.host(1).root("rm -rf /srv/lab/mounted; mkdir -m 1777 /srv/lab/mounted");
            lab.host(3).root("mount -t tmpfs tmpfs /srv/lab/mounted");
            lab.form("--slots 1 --share /srv/lab/mounted");
            Host submitter = lab.host(2);
            Lab.talk(submitter, "mpich", "", lab.hosts);
            JsonNode job = submitter.lastJob();
            assertThat(submitter.filesOfLastJob()).containsExactlyInAnyOrder("h2 local", "h1 nfs", "h3 staged");
            assertThat(job.get("hostfile").asText()).startsWith("/srv/lab/mounted/");
            assertThat(submitter.ok("potluck share status"))
                    .containsPattern("h1 +nfs")
                    .containsPattern("h3 +staged");
            LiveTest.assertMpiIoIsAsOnOneMachine(submitter, "openmpi", 2, "--exclude h3 --shared-dir");
            LiveTest.assertMpiIoIsAsOnOneMachine(submitter, "mpich", 3, "--shared-dir");
            assertThat(submitter.filesOfLastJob()).containsExactlyInAnyOrder("h2 local", "h1 nfs", "h3 live");
        }
    }

    @Test
    @Tag("full")
    void aLargeFileGoesThroughASmallHeapAndComesBack() {
        try (Lab lab = Lab.up(2)) {
            String heap = "POTLUCK_JAVA_OPTIONS=-Xmx64m ";
            lab.host(1).ok(heap + "potluck create --slots 0");
            lab.host(2).ok(heap + "potluck join --slots 1 " + lab.host(1).ok("potluck invite"));
            String sum = lab.host(1)
                    .ok("head -c %dM /dev/zero | openssl enc -aes-128-ctr -K 00 -iv 00 2>/dev/null | tee big | cksum"
                            .formatted(Lab.FULL ? 2100 : 200));
            assertThat(
                            lab.host(1)
                                    .ok(
                                            "potluck run -n 1 --input big sh -c 'cksum <big; mkdir -p out/deep; mv big out/deep/back'"))
                    .isEqualTo(sum);
            assertThat(lab.host(1).ok("cksum <out/deep/back")).isEqualTo(sum);
        }
    }

    @Test
    @Tag("full")
    void aTerminalShowsAProgressBar() {
        try (Lab lab = Lab.pool(2)) {
            lab.host(1).limitRate("eth0", "40mbit");
            assertThat(
                            lab.host(1)
                                    .ok(
                                            "head -c 8000000 /dev/urandom >data; script -qec 'potluck run -n 2 true data' /dev/null"))
                    .containsPattern("sending .* \\[#+-+\\] \\d+%");
        }
    }

    @Test
    @Tag("debian13")
    void aWorkerWithAnOlderLibcIsServed() {
        try (Lab lab = Lab.up(2)) {
            lab.host(1).overlay("/usr");
            lab.host(1)
                    .root(
                            "cp -a --remove-destination /opt/potluck-test/newer-libc/usr/lib/x86_64-linux-gnu/*.so* /usr/lib/x86_64-linux-gnu/");
            lab.form("--slots 1");
            lab.host(2).run("/srv/lab/act.newer-libc").exited(1).said("GLIBC_2.38");
            Lab.talk(lab.host(1), "newer-libc", "", lab.hosts);
            Lab.talk(lab.host(1), "newer-libc", "--mpi /usr/bin/mpiexec.openmpi", lab.hosts);
        }
    }
}
