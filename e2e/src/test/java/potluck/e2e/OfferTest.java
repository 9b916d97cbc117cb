package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A class whose students have nothing but potluck. The offer is a Debian 13, and so has another C library and MPI than any host. */
@Tag("debian13")
class OfferTest {
    private static final String COURSE = "/opt/potluck-test/course";
    private static final String COPY = "cp -r /srv/lab/lib/potluck/examples lab; cd lab; ";
    private static final String PI = "pi is about 3.14159265";

    /** The first host is the teacher's, and has made the offer. */
    private static Lab classOf(Lab lab, String options, String offer) {
        lab.hosts.stream().skip(1).forEach(Host::removeToolchain);
        lab.form(options);
        lab.host(1)
                .start("potluck offer " + offer)
                .finish(Duration.ofMinutes(15))
                .succeeded();
        lab.hosts.forEach(host -> Lab.eventually(
                10, () -> assertThat(host.json("potluck offer --list --json")).hasSize(1)));
        return lab;
    }

    /** The line comes from the offer's addr2line. */
    private static void deadlocks(Host student, String script) {
        Running job = student.start(script).awaitSaying("waits in MPI_Send at exchange.c:17");
        student.ok("PATH=~/potluck/bin:$PATH; potluck cancel $(potluck jobs | awk 'END { print $1 }')");
        job.finish().exited(130);
    }

    @Test
    void aStudentBuildsAndRunsAndOffersComeAndGo() {
        try (Lab lab = classOf(Lab.up(3), "--slots 1", COURSE)) {
            Host teacher = lab.host(1);
            Host student = lab.host(2);
            Result first = student.run(COPY + "potluck run -n 3 pi.c 1000000")
                    .succeeded()
                    .said("building: mpicc");
            assertThat(first.out()).contains(PI);
            assertThat(first.err())
                    .containsOnlyOnce("using the pool's offer course, since this machine has no compiler for pi.c");
            assertThat(student.ok("cd lab; potluck run -n 3 python3 birthday.py 4000"))
                    .isNotEmpty();
            assertThat(teacher.run(COPY + "potluck run -n 2 pi.c 1000")
                            .succeeded()
                            .err())
                    .doesNotContain("offer");

            student.write("lab/nosy.c", "#include \"notes.txt\"\nint main(void) { return 0; }\n");
            student.run("cd lab; echo >notes.txt; potluck run -n 1 nosy.c").refused(126, "may not read", "notes.txt");
            student.run("cd lab; potluck run -n 1 --input notes.txt nosy.c").printed();
            deadlocks(student, "cd lab; potluck run -n 2 exchange.c 1000000");
            student.run("potluck offer /srv/lab").refused(125, "only the pool's owner");
            student.run("potluck offer --withdraw course").refused(125, "only the pool's owner");

            // The third host has never compiled anything, and gets the compiler from the second.
            teacher.ok("potluck stop");
            Lab.awaitPool(2, lab.hosts.subList(1, 3));
            assertThat(lab.host(3).ok(COPY + "potluck run -n 2 pi.c 1000000")).contains(PI);
            lab.host(3).run("cd lab; potluck run -n 2 primes.f90").refused(75, "the node that offers it is off");
            teacher.ok("potluck start");
            Lab.awaitPool(3, lab.hosts);

            Running job = student.start(
                            "cd lab; potluck run -n 2 --image course sh -c 'echo begun; until [ -e go ]; do sleep 0.1; done; gfortran -dumpversion'")
                    .awaitLines(2);
            teacher.ok("potluck offer --withdraw course");
            Lab.eventually(
                    10,
                    () -> assertThat(student.json("potluck offer --list --json"))
                            .isEmpty());
            student.ok("touch lab/go");
            job.finish().printed("begun", "begun", "14", "14");
            student.run("cd lab; potluck run -n 2 pi.c").refused(126, "no mpicc");
            lab.assertIdle();
        }
    }

    @Test
    void aShellHasTheToolsAndNothingOfTheUsersButItsDirectory() {
        try (Lab lab = classOf(Lab.up(2), "--slots 1", COURSE)) {
            Host student = lab.host(2);
            student.run("potluck shell").refused(125, "mkdir");
            student.ok("echo secret >diary; " + COPY + "echo secret >.env; potluck shell make hello");
            Function<String, Result> inShell =
                    script -> student.run("cd lab; MY_TOKEN=secret potluck shell <<'END'\n" + script + "\nEND");
            String[] greetings = {"Hello from rank 0 of 2 on h2", "Hello from rank 1 of 2 on h1"};
            for (String launch :
                    List.of("mpirun -np 2 bin/hello", "potluck run -n 2 bin/hello", "potluck run -n 2 hello.c"))
                inShell.apply(launch + " </dev/null | sort").printed(greetings);
            student.run("cd lab; potluck run -n 2 bin/hello | sort")
                    .printed(greetings)
                    .said("using the pool's offer");
            assertThat(inShell.apply("gdb -q -batch -ex 'break main' -ex run bin/hello")
                            .succeeded()
                            .out())
                    .contains("Breakpoint 1, main", "hello.c:");
            // Ctrl-C is the command's own business. The test's terminal needs the teacher's Python.
            lab.host(1)
                    .run(
                            "mkdir typed; cd typed; /srv/lab/at-terminal 'potluck shell gdb -q' '(gdb)' '\\x03' Quit 'quit 7\\n'")
                    .exited(7);
            lab.host(1)
                    .run("cd typed; /srv/lab/at-terminal 'potluck shell sh -c \"echo ready; sleep 60\"' ready '\\x03'")
                    .exited(130);
            assertThat(inShell.apply("potluck nodes; exit 7").exited(7).out()).contains("h1");

            for (String theft : List.of(
                    "cat ../diary",
                    "cat .env",
                    "printenv MY_TOKEN",
                    "potluck run -n 1 cat ../diary",
                    "potluck run -n 1 cat .env",
                    "ln -s ../diary link; potluck run -n 1 cat link",
                    "potluck run -n 1 --input ../diary cat ../diary",
                    "mpirun -np 1 -wdir .. cat diary",
                    "potluck run -n 1 --output ../diary true",
                    "potluck batch --wrap 'cat ../diary'",
                    "echo >../diary",
                    "potluck allow ..")) {
                Result tried = inShell.apply(theft);
                assertThat(tried.status()).as("%s", tried).isNotZero();
                assertThat(tried.out() + tried.err()).as("%s", tried).doesNotContain("secret\n");
            }
            student.run("cat diary").printed("secret");
            lab.assertIdle();
        }
    }

    @Test
    void anOfferWhoseFilesHaveChangedIsRenewed() {
        Packages.inCheckout("e2e/src/test/programs/make-images \"$1/images\"");
        try (Lab lab = Lab.pool(2)) {
            lab.host(1).ok("cp -a /srv/lab/images/root small; potluck offer small; echo layer 9 >small/app/note");
            Lab.eventually(
                    10,
                    () -> assertThat(lab.host(2).json("potluck offer --list --json"))
                            .hasSize(1));
            String read = "potluck run -n 1 --image small sh -c 'cd /app; cat note'";
            lab.host(2).run(read).exited(75).said("/app/note", "renews its offer");
            Lab.eventually(20, () -> lab.host(2).run(read).printed("layer 9"));
        }
    }

    /** Windows cannot be run here, so its first start is tried in the root itself. */
    @Test
    @Tag("full")
    void theCoursesImageJoinsAPoolAndServesAsItsOffer() {
        new Running(
                        "image",
                        List.of(Lab.CHECKOUT.resolve("scripts/image").toString(), "--no-build", Lab.KIT + "/course"))
                .finish(Duration.ofMinutes(15))
                .succeeded();
        try (Lab lab = Lab.up(3)) {
            lab.host(2).removeToolchain();
            lab.form("--slots 1", 2);
            lab.host(1).ok("potluck offer --name course /srv/lab/course/course-amd64.wsl");
            Lab.eventually(
                    10,
                    () -> assertThat(lab.host(2).json("potluck offer --list --json"))
                            .hasSize(1));
            assertThat(lab.host(2).ok(COPY + "potluck run -n 2 pi.c 1000000")).contains(PI);
            assertThat(
                            lab.host(2)
                                    .ok(
                                            "cd lab; potluck run -n 2 python3 birthday.py 4000; potluck run -n 2 primes.f90 1000; potluck run -n 2 samplesort.cpp 1000"))
                    .contains("1000 of 1000 keys");

            lab.host(3).root("""
    mkdir /home/wsl; cd /home/wsl; tar -xzf /srv/lab/course/course-amd64.wsl
    mount -t proc proc proc; mount --rbind /dev dev; mount --rbind /sys sys
    printf '%%s\\n' mistyped %s | chroot . $(sed -n 's/^command = //p' etc/wsl-distribution.conf)
    chroot . runuser -l student -c 'potluck stop'
    chroot . $(sed -n 's/^command = //p' etc/wsl.conf)""".formatted(lab.invite()));
            Lab.awaitPool(3, lab.hosts.subList(0, 2));
        }
    }

    @Test
    @Tag("full")
    void aStudentBehindNatDoesEveryLabFromTheTarball() {
        String tarball = Packages.complete();
        try (Lab lab = Lab.up(2)) {
            Host student = lab.host(2);
            student.control("nat", "home");
            lab.create("--slots 2");
            lab.host(1).start("potluck offer").finish(Duration.ofMinutes(15)).succeeded();
            student.ok("tar -xzf " + tarball + "; mv potluck-* potluck; cp -r potluck/examples lab");
            student.removeToolchain();
            student.removeJavaAndPotluck();
            String here = "PATH=~/potluck/bin:$PATH; cd lab; ";
            student.ok(here + "potluck join --slots 2 " + lab.invite());
            // It builds and runs each program, and compares its result with one that is known.
            Result labs = student.start(here + "mkdir work; potluck shell sh -c 'TMPDIR=$PWD/work ./check potluck run'")
                    .finish(Duration.ofMinutes(10))
                    .succeeded();
            assertThat(labs.out()).contains("primes", "birthday", "samplesort");
            assertThat(
                            student.ok(
                                    here
                                            + "potluck shell make pi exchange pairs >&2; potluck scale -n 1,2 --repeat 1 bin/pi 1000000"))
                    .containsPattern("(?m)^2 +0\\.");
            assertThat(student.ok(here + "potluck batch --wait pi.sbatch 1000000; cat pi-*.out")
                            .lines())
                    .filteredOn(line -> line.startsWith("Time: "))
                    .hasSize(3);
            deadlocks(student, here + "potluck run -n 4 bin/exchange 1000000");
            student.run(here + "potluck run -n 4 --profile bin/pairs 1000")
                    .succeeded()
                    .said("MPI_");
        }
    }
}
