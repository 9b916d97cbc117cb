package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** Ranks that open their own connections, and made-up GPUs. The second host lends two of its four, and the first none of its one. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class PeersAndGpusTest {
    private static final String SHOW =
            "sh -c 'echo $(hostname) $CUDA_VISIBLE_DEVICES $(cd /dev; ls -d nvidia[0-9] 2>/dev/null)'";

    private Lab lab;
    private Host laptop;
    private Host gamer;

    /** The second mount of /proc is for the kernel, which makes one in a sandbox only while another is whole. */
    private static void install(Host host, int count, String driver) {
        List.of("/etc", "/usr/lib").forEach(host::overlay);
        host.root("""
            set -e; mkdir /run/proc /run/dev; mount -t proc proc /run/proc; mount -t tmpfs -o mode=755 tmpfs /proc/driver
            mount --rbind /dev /run/dev; mount -t tmpfs -o mode=755 tmpfs /dev
            for name in null zero full random urandom tty fuse; do touch /dev/$name; mount --bind /run/dev/$name /dev/$name; done
            for name in pts shm net; do mkdir /dev/$name; mount --rbind /run/dev/$name /dev/$name; done
            cp -P /run/dev/{fd,stdin,stdout,stderr} /dev; ln -s pts/ptmx /dev/ptmx
            for name in ctl -uvm $(seq 0 %1$d); do mknod -m 666 /dev/nvidia$name c 1 5; done
            for i in $(seq 0 %1$d); do
              mkdir -p /proc/driver/nvidia/gpus/0000:0$i:00.0
              printf 'Model: \\t\\t Made-up 3060\\nGPU UUID: \\t GPU-a%%s\\nDevice Minor: \\t %%s\\n' $i $i >/proc/driver/nvidia/gpus/0000:0$i:00.0/information
            done
            echo 'NVRM version: NVIDIA UNIX x86_64 Kernel Module  %2$s  Mon Aug 12 23:43:19 UTC 2024' >/proc/driver/nvidia/version
            echo 'const char *driver(void) { return "%2$s"; }' | cc -xc -shared -fPIC -Wl,-soname,libcuda.so.1 -o /usr/lib/libcuda.so.1 -
            ldconfig -X
            """.formatted(count - 1, driver));
    }

    @BeforeAll
    void up() {
        lab = Lab.up(3);
        laptop = lab.host(1);
        gamer = lab.host(2);
        install(laptop, 1, "580.1");
        install(gamer, 4, "535.183.01");
        gamer.root("chmod 600 /dev/nvidia3");
        lab.create("--slots 1");
        gamer.run("potluck join --gpus 3 " + lab.invite()).refused(125, "GPU 3", "/dev/nvidia3");
        lab.join(gamer, "--slots 4 --gpus 0,2").said("lends 2 GPUs", "driver");
        lab.join(lab.host(3), "--slots 1 --name third");
        Lab.awaitPool(3, lab.hosts);
    }

    @AfterAll
    void down() {
        if (lab != null) lab.close();
    }

    @Test
    void everyNameLeadsToItsNodeOnEveryNode() {
        laptop.write("names.py", """
            import os, socket
            print(*(socket.gethostbyname(name) for name in ["h1", "h2", "h3", "third"]), socket.getfqdn() == socket.gethostname(),
                  *(os.environ[name] for name in ["MASTER_ADDR", "GLOO_SOCKET_IFNAME", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE", "RANK"]))
            """);
        String third = lab.host(3).address();
        String onLan = String.join(
                " ", laptop.address(), gamer.address(), third, third, "True", laptop.address(), "eth0 3 0 1 ");
        assertThat(laptop.run("potluck run --each-node /usr/bin/python3 names.py")
                        .succeeded()
                        .lines())
                .containsExactlyInAnyOrder(onLan + 0, onLan + 1, onLan + 2);
        assertThat(laptop.run("potluck run --each-node --network overlay /usr/bin/python3 names.py")
                        .succeeded()
                        .lines())
                .hasSize(3)
                .allMatch(line -> line.matches("10.77.0.1( 10.77.0.[23]){3} True 10.77.0.1 potluck0 .*"));
    }

    @Test
    void onlyRunSetsPyTorchsVariablesAndTheUsersOwnHold() {
        String show = " -n 2 sh -c 'echo ${RANK-none} ${MASTER_PORT-none}'";
        assertThat(laptop.ok("potluck slurm srun" + show).lines()).containsExactly("none none", "none none");
        assertThat(laptop.ok("RANK=7 MASTER_PORT=1234 potluck run" + show).lines())
                .containsExactly("7 1234", "7 1234");
        String job = "potluck run --on h2 -n 2 sh -c 'echo $MASTER_PORT; sleep 1'";
        assertThat(laptop.ok(job + " & " + job + "; wait").lines().distinct()).hasSize(2);
    }

    @Test
    void aForwardedPortCarriesAFileFromAnOverlayAndATakenOneIsRefused() {
        laptop.ok("mkdir site; head -c 3000000 /dev/urandom >site/data");
        String serve =
                "cd site; potluck run --on h2 -n 1 --network overlay --input data --forward 8123 timeout 20 /usr/bin/python3 -u -m http.server -b 127.0.0.1 8123";
        Running server = laptop.start(serve).awaitLines(1);
        String job = laptop.lastJob().get("id").asText();
        laptop.ok("curl -s localhost:8123/data | cmp - site/data");
        laptop.run(serve).refused(125, "cannot forward port 8123");
        laptop.ok("potluck cancel " + job);
        server.finish();
        Lab.eventually(5, () -> laptop.run("curl -s localhost:8123").exited(7));
    }

    @Test
    void aJobHasOnlyItsOwnGpusAndNoneIsPromisedTwice() {
        assertThat(laptop.ok("potluck run --on h2 -n 1 " + SHOW)).isEqualTo("h2");
        Running first = laptop.start(
                        "potluck run --on h2 -n 1 --gpus-per-rank 1 sh -c 'echo $CUDA_VISIBLE_DEVICES; sleep 30'")
                .awaitLines(1);
        String job = laptop.lastJob().get("id").asText();
        assertThat(laptop.ok("potluck run --on h2 -n 1 --gpus-per-rank 1 " + SHOW))
                .isEqualTo("h2 GPU-a2 nvidia2");
        laptop.run("potluck run --on h2 -n 2 --gpus-per-rank 1 --wait 1s true")
                .exited(75)
                .said("other jobs have the GPUs");
        // Its volunteer may have the one that is not lent.
        assertThat(gamer.ok("potluck run -n 2 --gpus-per-rank 1 --on h2 printenv CUDA_VISIBLE_DEVICES")
                        .lines())
                .containsExactly("GPU-a1,GPU-a2", "GPU-a1,GPU-a2");
        laptop.ok("potluck cancel " + job);
        assertThat(first.finish().text()).isEqualTo("GPU-a0");
        laptop.run("potluck run -n 4 --gpus-per-rank 1 --wait 0 true")
                .exited(75)
                .said("too few GPUs");
        assertThat(laptop.ok("potluck run -n 1 --gpus-per-rank 1 printenv CUDA_VISIBLE_DEVICES"))
                .isEqualTo("GPU-a0");
    }

    @Test
    void slurmsOptionsReserveThemToo() {
        assertThat(laptop.ok("potluck slurm srun -w h2 --gres=gpu:2 " + SHOW))
                .isEqualTo("h2 GPU-a0,GPU-a2 nvidia0 nvidia2");
        assertThat(laptop.ok("potluck slurm salloc -w h2 -n 2 --gpus-per-task=1 srun printenv CUDA_VISIBLE_DEVICES")
                        .lines())
                .containsExactlyInAnyOrder("GPU-a0", "GPU-a2");
        assertThat(laptop.ok("potluck slurm sinfo -h -N -o '%N %G'").lines()).contains("h2 gpu:2", "h1 (null)");
    }

    @Test
    void theDriverIsTheWorkersAndOneThatIsTooOldIsNamed() {
        laptop.ok("mkdir cuda");
        laptop.write(
                "cuda/main.c", "#include <stdio.h>\nconst char *driver(void);\nint main(void) { puts(driver()); }\n");
        laptop.ok("cd cuda; for v in 12 13; do cc -xc -shared -Wl,-soname,libcudart.so.$v -o libcudart.so.$v /dev/null;"
                + " cc main.c -o with$v -Wl,--no-as-needed,-rpath,$PWD ./libcudart.so.$v /usr/lib/libcuda.so.1; done");
        String run = "cd cuda; potluck run --on h2 -n 1 --gpus-per-rank 1 --wait 0 ./with";
        assertThat(laptop.ok(run + 12)).isEqualTo("535.183.01");
        laptop.run(run + 13).said("h2 has the GPU driver 535.183.01, and the job's CUDA 13 needs 580");
    }

    @Test
    void theyAreShownAndThePolicyLimitsThem() {
        assertThat(laptop.ok("potluck nodes")).contains("2 x Made-up 3060");
        assertThat(gamer.ok("potluck status")).contains("2 x Made-up 3060");
        assertThat(laptop.run("potluck doctor").out().replaceAll("\\s+", " "))
                .contains("GPU 3 (Made-up 3060) cannot be used", "let this user open /dev/nvidia3");
        laptop.run(
                        "potluck policy --max-gpus 1 >/dev/null; potluck run -n 2 --gpus-per-rank 1 true; status=$?; potluck policy --max-gpus none >/dev/null; exit $status")
                .refused(125, "it may take 2 GPUs");
    }

    @Test
    void aFailureToConnectPointsToTheOverlay() {
        laptop.run("potluck run --each-node socat - TCP:h1:9").exited(1).said("add --network overlay");
    }
}
