package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code ranks}, {@code exec}, profiles and crashes. The last rank is always on the other host. */
class InsightTest extends SharedPool {
    @Override
    Lab form() {
        return WrongPrograms.pool();
    }

    static List<String> mpis() {
        return Lab.FULL ? Lab.MPIS : List.of("openmpi");
    }

    private String line(String name) {
        return WrongPrograms.line(submitter, "wrong.c", name);
    }

    private void whileRunning(String command, Consumer<String> test) {
        Running job = submitter.start("potluck run -n 3 " + command).awaitLines(1);
        String id = submitter.lastJob().get("id").asText();
        try {
            test.accept(id);
        } finally {
            submitter.ok("potluck cancel " + id);
            job.finish();
        }
    }

    @ParameterizedTest
    @MethodSource("mpis")
    void ranksAreGroupedByWhereTheyAre(String mpi) {
        whileRunning("./wrong." + mpi + " computes", id -> {
            Lab.eventually(
                    10,
                    () -> assertThat(submitter.ok("potluck ranks --stacks " + id))
                            .containsPattern("(?m)^0 +h2 +computing")
                            .containsPattern("(?m)^1-2 +h2,h1 +MPI_Bcast at " + line("patient") + " +0 ")
                            .contains(
                                    "[0-2] main at wrong.c:",
                                    "[0] compute at " + line("compute"),
                                    "[1-2] seem_to_hang at " + line("patient")));
            assertThat(submitter.json("potluck ranks --json " + id))
                    .extracting(rank -> rank.get("state").asText())
                    .containsExactly("computing", "in-mpi", "in-mpi");
            for (String command : List.of("ranks %s", "profile %s", "exec %s h1 true"))
                lab.host(1).run("potluck " + command.formatted(id)).refused(125, "is not this node's");
        });
    }

    @Test
    void aCommandRunsBesideTheRanks() {
        whileRunning("./wrong.openmpi receives", id -> {
            String exec = "potluck exec " + id + " h1 ";
            submitter
                    .run("echo in | " + exec + "sh -c 'cat; hostname; pgrep -c wrong; echo oh >&2; exit 7'")
                    .exited(7)
                    .said("oh");
            submitter
                    .run("seq 200000 | " + exec + "cat | cmp - <(seq 200000); " + exec + "pgrep -c wrong; " + exec
                            + "pgrep -c java || true")
                    .printed("1", "0");
            submitter.run("potluck exec " + id + " h2 pgrep -c wrong").printed("2");
            assertThat(submitter.ok("script -qec '" + exec + "top -n 1' /dev/null"))
                    .contains("PID USER", "wrong.");
            assertThat(submitter.ok(exec + "sh -c 'gdb -batch -ex bt -p $(pgrep wrong)'"))
                    .contains("in hang", line("receives"));
            submitter.run(exec + "no-such-program").exited(127);
            submitter.run("potluck exec " + id + " h9 true").refused(125, "no rank running on h9", "h2, h1");
            submitter.run("timeout 2 " + exec + "sleep 99").exited(124);
            Lab.eventually(
                    5, () -> assertThat(lab.host(1).strays()).noneMatch(process -> process.contains("sleep 99")));
        });
    }

    @ParameterizedTest
    @MethodSource("mpis")
    void theProfileCountsEveryByteAndNamesTheSlowRank(String mpi) {
        submitter
                .run("potluck run -n 3 --profile ./wrong." + mpi + " traffic")
                .printed("begun")
                .said("The others waited for rank 2 on h1 (direct)");
        JsonNode profile = submitter
                .json("potluck profile --json " + submitter.lastJob().get("id").asText())
                .get(0);
        assertThat(profile.get("traffic"))
                .extracting(pair -> pair.get("from") + ">" + pair.get("to") + " " + pair.get("bytes") + " in "
                        + pair.get("messages"))
                .containsExactlyInAnyOrder(
                        "0>1 40000 in 10",
                        "1>2 80000 in 10",
                        "2>0 120000 in 10",
                        "0>2 56 in 1",
                        "1>0 56 in 1",
                        "2>1 56 in 1");
        assertThat(profile.get("ranks"))
                .extracting(rank -> rank.get("collective_bytes").asInt())
                .containsOnly(100);
        assertThat(profile.get("calls").get(0).get("where").asText()).isEqualTo(line("costly"));
    }

    @Test
    void aCrashInALaterStepHasItsLineToo() {
        submitter
                .run(
                        "mkdir steps; cd steps; cp ../wrong.openmpi .; potluck alloc -n 3 sh -c 'srun ./wrong.openmpi none; srun -w h1 -N 1 -n 1 ./wrong.openmpi null'")
                .exited(139)
                .said("rank 0 on h1", "in store at " + line("null"));
    }

    @ParameterizedTest
    @MethodSource("mpis")
    void aCrashHasItsLine(String mpi) {
        submitter
                .run("potluck run -n 3 ./wrong." + mpi + " null")
                .exited(139)
                .said("rank 2 on h1", "in store at " + line("null"), "in crash at " + line("caller"));
        // The other ranks may notice first.
        for (int i = 0; i < (Lab.FULL ? 8 : 1); i++)
            submitter
                    .run("potluck run -n 3 ./wrong." + mpi + " overflow")
                    .exited(139)
                    .said("its stack overflowed at 8192 KiB", "ulimit -s", "in descend at wrong.c:");
        assertThat(submitter.ok("find . -maxdepth 1 -type f -name 'core*'")).isEmpty();
    }

    @Test
    void theCoreComesBackIfItIsWanted() {
        Result crash = submitter
                .run("mkdir cores; cd cores; ulimit -c unlimited; potluck run -n 3 ../wrong.openmpi null")
                .exited(139);
        if (submitter.ok("cat /proc/sys/kernel/core_pattern").matches("[^|@/][^/]*")) {
            crash.said("gdb PROGRAM core");
            assertThat(submitter.ok("gdb -batch -ex bt wrong.openmpi cores/core*"))
                    .contains(line("null"));
        } else crash.said("there is no core file");
    }

    @Test
    void itStepsAsideOrIsLeftOut() {
        submitter.ok("mpicc.openmpi -o profiled wrong.c /srv/lab/own-profiler.c");
        submitter
                .run("potluck run -n 2 --profile ./profiled traffic | sort")
                .printed("begun", "profiled", "profiled")
                .said("stepped aside");
        whileRunning("--no-observe ./wrong.openmpi computes", id -> {
            submitter.run("potluck ranks " + id).succeeded().said("--no-observe");
            submitter
                    .run("potluck exec " + id + " h1 sh -c 'grep -c observer /proc/$(pgrep wrong)/maps; true'")
                    .printed("0");
        });
        submitter
                .run("potluck run -n 2 --profile --no-observe ./wrong.openmpi")
                .refused(2, "--profile needs the observer");
    }

    @Tag("full")
    @ParameterizedTest
    @ValueSource(
            strings = {
                "mpicc.openmpi -fsanitize=address",
                "mpicc.mpich -O3 -no-pie",
                "mpicxx.openmpi -x c++ -fpermissive"
            })
    void otherWaysOfCompilingAreObserved(String compiler) {
        submitter
                .run(
                        compiler
                                + " -g -o other wrong.c 2>/dev/null; potluck run -n 3 --env ASAN_OPTIONS=detect_leaks=0 --profile ./other traffic")
                .printed("begun")
                .said(line("costly"));
    }

    @Tag("full")
    @Test
    void aScriptsStepsHaveProfiles() {
        String id = submitter.ok(
                "mkdir script; cd script; cp ../wrong.openmpi .; potluck batch -n 3 --profile -o out --wrap 'mpirun ./wrong.openmpi traffic; srun ./wrong.openmpi traffic'");
        assertThat(submitter.ok("potluck wait " + id + "; grep -c 'waited for rank 2' script/out"))
                .isEqualTo("2");
        assertThat(submitter.json("potluck profile --json " + id))
                .extracting(profile -> profile.get("step").asInt())
                .containsExactly(0, 1);
    }

    @Tag("full")
    @Test
    void theDashboardDrawsARealJob() {
        whileRunning("./wrong.openmpi tags", id -> {
            String page =
                    "chromium --headless --no-sandbox --disable-gpu --disable-background-networking --virtual-time-budget=2500 --dump-dom '%sjob.html?job="
                            + id + "' 2>/dev/null";
            String own = page.formatted(submitter.ok("potluck dashboard"));
            Lab.eventually(
                    60,
                    () -> assertThat(submitter.root(own))
                            .contains("but rank 0 sent tag 5", line("tags"), "0 → 1: 4 B"));
            assertThat(lab.host(1).root(page.formatted(lab.host(1).ok("potluck dashboard"))))
                    .contains("Its ranks are shown only on")
                    .doesNotContain("MPI_");
        });
    }
}
