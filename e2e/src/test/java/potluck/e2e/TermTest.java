package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A course from its first hour to its second week. */
class TermTest {
    private static final String SLOTS = " --slots 2";

    private Lab lab;
    private Host teacher;
    private Host assistant;
    private Host ada;
    private Host bob;

    @Test
    void aWholeTerm() {
        try (Lab hosts = Lab.up(4)) {
            lab = hosts;
            teacher = lab.host(1);
            assistant = lab.host(2);
            ada = lab.host(3);
            bob = lab.host(4);
            joinFromTheProjector();
            aStuckStudentIsHelped();
            aScalingReport();
            grading();
            theHoursEnd();
            nextWeek();
        }
    }

    private void joinFromTheProjector() {
        lab.create("--processes 64" + SLOTS);
        String code = teacher.ok("potluck invite --code");
        assertThat(code).matches("\\d+(-[a-z]+){3}");
        String other = code.replaceFirst("-[a-z]+", code.contains("-acorn-") ? "-zebra" : "-acorn");
        ada.run("potluck join " + other).refused(125, "does not accept this code");
        ada.ok("potluck join " + code + SLOTS);
        assistant.ok("potluck join " + code.replace('-', ' ') + " --processes 64" + SLOTS);
        teacher.ok("potluck staff add h2");
        ada.run("potluck staff add h3").refused(125, "owner");

        // The teacher is late, and a latecomer is behind a router.
        Lab.eventually(10, () -> assistant.ok("test -s " + Host.STATE + "/invites.json"));
        teacher.ok("potluck stop");
        bob.control("nat", "home");
        bob.ok("potluck join " + assistant.ok("potluck invite --code") + " " + assistant.address() + " --slots 0");
        assistant.ok("potluck policy --max-time 5m");
        teacher.ok("potluck start");
        Lab.awaitPool(4, lab.hosts);
        Lab.eventually(10, () -> assertThat(teacher.ok("potluck policy")).containsPattern("max-time +5m"));
        for (Host host : lab.hosts) host.ok("cp -r /srv/lab/lib/potluck/examples lab");
        ada.run("cd lab; potluck run -n 4 --check pi.c 1000000")
                .printed("pi is about 3.1415926536")
                .said("no mistake");
    }

    private void aStuckStudentIsHelped() {
        String job = ada.ok("cd lab; potluck run --detach -n 3 --on h1,h3 exchange.c 1000000");
        String chatty = ada.ok("potluck run --detach --anywhere -n 1 printf 'so \\033[2J far'");
        Lab.eventually(20, () -> assertThat(ada.ok("potluck why " + job)).contains("deadlock"));
        assistant.run("potluck logs " + job).refused(125, "potluck show " + job);
        assertThat(assistant.ok("potluck why " + job)).doesNotContain("deadlock");

        ada.ok("potluck show " + job + "; potluck wait " + chatty + "; potluck show " + chatty + " h4");
        assertThat(assistant.ok("potluck why " + job)).contains("deadlock", "MPI_Send at exchange.c:");
        assertThat(assistant.ok("potluck ranks " + job)).contains("MPI_Send at exchange.c:");
        assertThat(assistant.ok("potluck logs " + job + " 2>&1")).contains("deadlock");
        assertThat(assistant.ok("curl -s \"$(potluck dashboard)job.json?job=" + job + "\""))
                .contains("exchange.c:");
        bob.run("potluck ranks " + job).refused(125, "is not this node's");
        bob.run("potluck logs " + chatty).printed("so \\x1b[2J far");
        Running following = assistant.start("potluck logs -f " + job).awaitSaying("deadlock");
        ada.ok("potluck show --stop " + job);
        assistant.run("potluck ranks " + job).refused(125, "is not this node's");

        assertThat(teacher.ok("potluck status")).containsPattern(job + " +h3 +\\w+ +1 .*exchange");
        bob.run("potluck cancel " + job).refused(125, "ask one of them");
        assistant.ok("potluck cancel " + job);
        ada.run("potluck wait " + job).exited(130).said("h2, of the pool's staff");
        assertThat(following.finish().exited(125).err()).doesNotContain("cancelled");
    }

    private void aScalingReport() {
        Result study = ada.run("cd lab; potluck scale -n 1,4,64 --repeat 2 --weak --time 1m pi.c '{n*10000000}'")
                .succeeded()
                .said("skipping 64 ranks", "`Time:` line");
        assertThat(study.lines()).hasSize(3);
        assertThat(study.lines().get(1)).contains("100%", "one machine");
        assertThat(study.lines().get(2)).contains("direct on 198.18.0.0/24");
        JsonNode last = ada.json(
                        "python3 -c 'import json; print(json.dumps(json.load(open(\"lab/scale.json\"))[\"rows\"]))'")
                .get(1);
        assertThat(last.get("runs")).hasSize(2);
        assertThat(last.get("nodes")).hasSize(2);
        assertThat(last.get("computing_seconds").asDouble()).isPositive();
        assertThat(ada.ok("cat lab/scale.csv lab/scale.svg")).contains("ranks,seconds,", "Weak scaling of pi.c");
    }

    private void handIn(String name, String body) {
        teacher.write(
                "lab/handins/" + name + ".c",
                "#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\nint main(void) { " + body + " }\n");
    }

    private void grading() {
        teacher.ok(
                "cd lab; mkdir handins; cp pi.c handins/ada.c; sed 's/4 \\//3 \\//' pi.c >'handins/=bob.c'; echo 'pi is about 3.1424259850' >expected.txt");
        teacher.write("lab/lab4.toml", """
                file = "pi.c"
                build = "mpicc -O2 -o pi pi.c"
                run = "./pi 10"
                time = "4s"
                tolerance = 1e-8
                max_disk = "20M"
                options = ["--check"]
                [[case]]
                expected = "expected.txt"
                """);
        String expected = teacher.ok("echo ~/lab/expected.txt");
        // What the teacher has allowed for other jobs does not hold for a submission.
        teacher.ok("potluck allow ~/lab");
        handIn("cheat", "return system(\"cat " + expected + "\");");
        handIn("includes", "\n#include \"" + expected + "\"\n");
        handIn("broken", "oops");
        teacher.ok("ln -s ../pi.c lab/handins/links.c");
        handIn("loops", "for (;;) sleep(1);");
        handIn("floods", "for (;;) puts(\"pi\");");
        handIn("forks", "for (int i = 0; i < 100 && fork() > 0; i++) continue; sleep(100);");
        handIn("fills", "FILE *file = fopen(\"big\", \"w\"); for (;;) fputs(\"0123456789\", file);");
        handIn("exits", "return 75;");
        handIn(
                "phones",
                "puts(system(\"bash -c ': </dev/tcp/198.18.0.1/7800'\") ? \"alone\" : \"pi is about 3.1424259850\");");
        Result graded = teacher.run("cd lab; potluck grade lab4.toml handins/*")
                .succeeded()
                .said("on h1, h2.");
        assertThat(graded.lines().stream().map(line -> line.replaceAll(" +", " ")))
                .contains(
                        "ada 1/1 right",
                        "=bob 0/1 wrong",
                        "cheat 0/1 forbidden file",
                        "includes 0/1 forbidden file",
                        "broken 0/1 does not build",
                        "links 0/1 forbidden file",
                        "loops 0/1 out of time",
                        "floods 0/1 too much output",
                        "forks 0/1 too many processes",
                        "fills 0/1 too much disk",
                        "phones 0/1 wrong",
                        "exits 0/1 fails");
        assertThat(teacher.ok("cat lab/grades/grades.csv")).contains("\n'=bob,0,1,wrong,", "\nada,1,1,right,1,");
        assertThat(teacher.ok("cat lab/grades/results/{ada,broken}/results.json"))
                .contains("\"passed\"", "leaderboard", "oops");
        assertThat(teacher.ok("grep -rl 3.14242 lab/grades")).isEqualTo("lab/grades/results/ada/case-1.out");
        teacher.run("cd lab; potluck grade lab4.toml handins/ada.c").succeeded().said("Kept the earlier table");
        assertThat(teacher.ok("cat lab/grades/grades-1.csv")).contains("=bob");
        assertThat(assistant.ok("cd lab; potluck grade pi.toml pi.c")).containsPattern("pi +3/3 +right");
    }

    private void theHoursEnd() {
        List<String> jobs = List.of(
                ada.ok("potluck run --detach -n 4 --on h1,h3 sleep 200"),
                ada.ok("potluck run --detach -n 6 sleep 200"));
        String bobs = bob.ok("potluck run --detach -n 6 sleep 200");
        bob.ok("potluck cancel --all");
        bob.run("potluck wait " + bobs).exited(130);
        assistant.ok("potluck policy --closed");
        Lab.eventually(10, () -> assertThat(bob.ok("potluck status")).contains("closed"));
        bob.run("potluck run -n 1 true").refused(75, "closed");
        assistant.run("potluck cancel --all").refused(2, "2 jobs of other people, from h3", "--force");
        assistant.ok("potluck cancel --all --force");
        jobs.forEach(job -> ada.run("potluck wait " + job).exited(130));
        teacher.ok("potluck run -n 2 true");
        lab.assertIdle();

        for (Host host : List.of(ada, bob)) host.ok("potluck stop");
        assertThat(teacher.ok("potluck history --since 1h"))
                .containsPattern(jobs.get(0) + " +h3 +cancelled +130 +4 ")
                .containsPattern("(?m)^h3 +9 +3 ")
                .containsPattern("(?m)^h4 +1 +1 +0s$");
        for (Host host : List.of(teacher, assistant)) host.ok("potluck stop");
    }

    /** The teacher's disk has been replaced too. */
    private void nextWeek() {
        teacher.ok("mkdir backup; cp " + Host.STATE + "/{owner,identity}.json backup; rm -r " + Host.STATE);
        for (Host host : List.of(teacher, assistant, ada))
            host.root(
                    "ip address flush dev eth0; ip address add 198.18.0.%d/24 dev eth0".formatted(70 + host.number()));
        assistant.ok("potluck start");
        ada.ok("potluck start");
        teacher.ok("mkdir -m 700 " + Host.STATE + "; cp backup/* " + Host.STATE + "; potluck start");
        Lab.awaitPool(3, List.of(teacher, assistant, ada));
        assertThat(teacher.ok("potluck policy --open")).containsPattern("max-time +5m");
        bob.ok("potluck start");
        bob.write("invite.txt", "\uFEFF" + teacher.ok("potluck invite") + "\r\n");
        bob.run("potluck join invite.txt").succeeded().said("Back in the pool");
        Lab.awaitPool(4, lab.hosts);
        Lab.eventually(10, () -> assertThat(bob.ok("potluck status")).doesNotContain("closed"));
        bob.run("cd lab; potluck run -n 2 pi.c 1000000").printed("pi is about 3.1415926536");

        String stocked = assistant.ok("potluck invite");
        teacher.ok("potluck staff remove h2");
        Lab.eventually(10, () -> assistant.run("potluck policy --closed").refused(125, "not on the staff"));
        ada.run("potluck leave 2>/dev/null; potluck join " + stocked).refused(125, "retired");
        ada.ok("potluck join " + teacher.ok("potluck invite --code") + SLOTS);
    }
}
