package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A pool of an x86-64 teacher, h1, and an emulated Arm machine with its own kernel, g2. Both have one slot. */
@Tag("full")
class MixedTest {
    private static final String RUN = "cd lab; potluck run --image course ";
    private static final String SUM = "1099511103488.0 1.25 0 ";
    private static Lab lab;
    private static Host teacher;
    private static Guest arm;

    @BeforeAll
    static void formPool() {
        Packages.inCheckout("scripts/package --no-build --arch arm64 \"$1/arm\"");
        lab = Lab.up(2);
        teacher = lab.host(1);
        arm = new Guest(lab.host(2));
        arm.bootArm();
        lab.create("--slots 1");
        teacher.ok("cp -r /srv/lab/lib/potluck/examples lab; cp /srv/lab/kinds.c lab");
        teacher.ok("potluck offer --name course /opt/potluck-test/courses/course-a{md,rm}64.tar");
        arm.awaitBoot();
        arm.ok("cp -r /usr/lib/potluck/examples lab; potluck join --slots 1 " + lab.invite());
        Lab.awaitPool(2, List.of(teacher));
    }

    @AfterAll
    static void close() {
        lab.close();
    }

    private static Result run(String words) {
        return teacher.start(RUN + words).finish(Duration.ofMinutes(8));
    }

    private static int lineOf(String call) {
        return Integer.parseInt(teacher.ok("grep -n '" + call + "(' lab/kinds.c | cut -d: -f1"));
    }

    @Test
    void oneSourceGivesOneAnswerOnBothKindsAndIsBuiltOnceForEach() {
        teacher.ok("cp lab/kinds.c lab/fresh.c");
        String[] lines = {"0 of 2 on x86_64: " + SUM + "-56", "1 of 2 on aarch64: " + SUM + "-56"};
        run("-n 2 fresh.c | sort").printed(lines).said("building: mpicc", "building for aarch64: mpicc");
        assertThat(run("-n 2 fresh.c | sort").printed(lines).err()).isEmpty();
        assertThat(run("-n 2 primes.f90 1000").succeeded().out()).contains("168");
        assertThat(run("-n 2 python3 birthday.py 400").succeeded().out()).isNotEmpty();
    }

    @Test
    void aLongDoubleThatWouldCrossStopsTheJobAtItsLine() {
        Map.of("send", "MPI_Send", "struct", "MPI_Gather", "put", "MPI_Put")
                .forEach((way, call) -> assertThat(run("-n 2 kinds.c " + way)
                                .exited(134)
                                .said(
                                        call + " cannot share a long double",
                                        "kinds.c:" + lineOf(call),
                                        "use double there")
                                .out())
                        .isEmpty());
        run("-n 2 --no-observe kinds.c send").exited(134).said("MPI_Send cannot share a long double with rank 1");
    }

    @Test
    void theArmMachineSubmitsToo() {
        assertThat(arm.ok("cd lab; potluck run --image course -n 2 pi.c 1000"))
                .contains("building for x86_64", "pi is about 3.14159");
    }

    @Test
    void theFilterAndTheObserverWorkOnArm() {
        run("-n 1 --on g2 python3 -c 'import ctypes; c = ctypes.CDLL(None, use_errno=True); c.ioctl(0, 0x5412, b\"x\"); print(ctypes.get_errno())'")
                .printed("1");
        Running job =
                teacher.start(RUN + "-n 2 exchange.c 1000000").awaitSaying("waits in MPI_Send at exchange.c:17", 300);
        teacher.ok("potluck cancel $(potluck jobs | awk 'END { print $1 }')");
        assertThat(job.finish().exited(130).err().lines())
                .filteredOn(line -> line.contains("waits in MPI_Send at exchange.c:17"))
                .hasSize(2);
    }

    @Test
    void aNodeThatIsLeftOutSaysWhatWouldLetItIn() {
        teacher.ok("cd lab; potluck shell mpicc -o built pi.c -lm; mpicc -o own pi.c -lm");
        teacher.write(
                "lab/raw.c",
                "#include <mpi.h>\nlong double x;\nint main(void) { return MPI_Bcast(&x, sizeof x, MPI_BYTE, 0, MPI_COMM_WORLD); }\n");
        run("--dry-run -n 2 ./built").exited(75).said("g2 is aarch64", "run the source file in place of built");
        run("--dry-run -n 2 raw.c").exited(75).said("may send it as plain bytes");
        run("--dry-run -n 1 pi.c").succeeded().said("only if one kind has too few slots");
        teacher.run("cd lab; potluck run --dry-run -n 2 ./own").exited(75).said("g2 is aarch64", "with --image");
    }
}
