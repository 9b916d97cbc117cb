package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Mixed jobs for twenty minutes, with a fault every twenty seconds. It prints the figures of {@code rules.md}. */
@Tag("full")
class SoakTest {
    private static final Duration LENGTH =
            Duration.ofMinutes(Integer.parseInt(System.getenv().getOrDefault("SOAK_MINUTES", "20")));
    private static final Duration ROUND = Duration.ofSeconds(20);
    private static final int JOBS_AT_ONCE = 3;

    /** {@code check} succeeds in the job's directory if its results are right. */
    private record Kind(String name, String submit, String check) {}

    private static final List<Kind> KINDS = List.of(
            new Kind(
                    "patient",
                    "potluck run --detach -n 3 --ranks-per-node 1 --patience 40s --retries 9 /srv/lab/steady.openmpi 300",
                    "cat sum.[012] | xargs | grep -qx '45150 45150 45150'"),
            new Kind(
                    "moving",
                    "potluck run --detach -n 2:4 --live --patience 40s --retries 9 --checkpoint-signal USR1@10s /srv/lab/steady.mpich5 300",
                    "grep -qx 45150 sum.1"),
            new Kind(
                    "array",
                    "potluck run --detach --array 1-30 sh -c 'sleep 1; echo $POTLUCK_TASK >task.$POTLUCK_TASK'",
                    "cat task.* | sort -n | cmp - <(seq 30)"),
            new Kind(
                    "script",
                    "potluck batch -N 2 --requeue --patience 40s --wrap 'mpirun /srv/lab/steady.openmpi 150 && srun sh -c \"cp sum.0 copy.\\$SLURM_PROCID\"'",
                    "grep -qx 11325 copy.1"),
            new Kind("plain", "potluck run --detach -n 3 /srv/lab/steady.openmpi 200", "grep -qx 20100 sum.2"));

    private record Submitted(Host host, String id, String directory, Kind kind) {}

    private final SplittableRandom random = new SplittableRandom(17);
    private final List<Submitted> submitted = new ArrayList<>();
    private final Map<String, Integer> faults = new TreeMap<>();

    @Test
    @Timeout(3600)
    void everyJobIsAccountedForAndNothingIsLeftBehind() throws InterruptedException {
        try (Lab lab = Lab.up(4).form("--slots 2")) {
            // These agents never end, so a leak would show in them.
            List<Host> lasting = List.of(lab.host(1), lab.host(4));
            List<Host> submitters = List.of(lab.host(1), lab.host(2));
            long rounds = LENGTH.dividedBy(ROUND);
            List<Long> early = List.of();
            long start = System.nanoTime();
            for (int round = 1; round <= rounds; round++) {
                for (Host host : submitters) topUp(host);
                Thread.sleep(random.nextInt(1000, 5000));
                Host victim = lab.host(random.nextInt(1, 5));
                fault(victim, lasting.contains(victim));
                if (round == Math.max(1, rounds / 4))
                    early = lasting.stream().map(SoakTest::liveHeap).toList();
                Thread.sleep(Math.max(
                        0,
                        ROUND.multipliedBy(round)
                                .minusNanos(System.nanoTime() - start)
                                .toMillis()));
            }
            Lab.eventually(
                    400,
                    () -> submitters.forEach(
                            host -> assertThat(host.json("potluck jobs --json")).isEmpty()));

            Map<String, Integer> outcomes = new TreeMap<>();
            List<String> wrong = new ArrayList<>();
            submitted.forEach(job -> outcomes.merge(job.kind().name() + " " + outcomeOf(job, wrong), 1, Integer::sum));
            List<Long> late = lasting.stream().map(SoakTest::liveHeap).toList();
            System.out.printf(
                    "Soak: faults %s; jobs %s; live heap in KiB %s, then %s%n", faults, outcomes, early, late);
            assertThat(wrong).isEmpty();
            Lab.awaitPool(4, lab.hosts);
            Lab.assertIdle(60, lab.hosts);
            for (Host host : lab.hosts) {
                // A node keeps a few mounts of software for the next jobs.
                assertThat(host.root("cat /proc/[0-9]*/mountinfo 2>/dev/null | grep ' - fuse' || true")
                                .lines())
                        .allMatch(mount -> mount.contains("/mounts/software ro,"))
                        .hasSizeLessThanOrEqualTo(4);

                Lab.eventually(
                        30,
                        () -> assertThat(
                                        host.ok(
                                                "find /tmp/potluck-$UID/*/{jobs,kept,leases} ~/.cache/potluck/v1/{scratch,owed} -mindepth 1 -maxdepth 1 2>/dev/null || true"))
                                .as("left on %s", host.name())
                                .isEmpty());
            }
            for (int i = 0; i < lasting.size(); i++) assertThat(late.get(i)).isLessThan(early.get(i) * 5 / 4);
        }
    }

    private void topUp(Host host) {
        long open = host.json("potluck jobs --json").stream()
                .filter(job -> job.get("submitter").asText().equals(host.name()))
                .count();
        Kind kind = KINDS.get(random.nextInt(KINDS.size()));
        if (open >= JOBS_AT_ONCE) return;
        String directory = host.ok("mktemp -d -p ~");
        submitted.add(new Submitted(host, host.ok("cd " + directory + "; " + kind.submit()), directory, kind));
    }

    private void fault(Host host, boolean keepsItsAgent) throws InterruptedException {
        List<String> kinds = List.of(
                "unplugged", "frozen", "taken back", "agent killed", "agent restarted", "agent stopped", "rebooted");
        String kind = kinds.get(random.nextInt(keepsItsAgent ? 3 : kinds.size()));
        faults.merge(kind, 1, Integer::sum);
        switch (kind) {
            case "unplugged" -> host.control("unplug");
            case "frozen" -> host.control("signal", "STOP");
            case "taken back" -> host.ok("potluck pause --now");
            case "agent killed" -> host.ok("kill -KILL " + host.agent());
            case "agent restarted" -> host.ok("potluck restart");
            case "agent stopped" -> host.ok("potluck stop");
            default -> host.control("poweroff");
        }
        Thread.sleep(random.nextInt(1000, 12_000));
        if (kind.equals("unplugged")) host.control("plug");
        if (kind.equals("frozen")) host.control("signal", "CONT");
        if (kind.equals("rebooted")) host.control("boot");
        host.ok(kind.equals("taken back") ? "potluck resume" : "potluck start");
    }

    /** Only a job that has no retries may fail, and only for a node that it has lost. */
    private static String outcomeOf(Submitted job, List<String> wrong) {
        JsonNode record = job.host().json("potluck jobs --all --json").stream()
                .filter(each -> each.get("id").asText().equals(job.id()))
                .findFirst()
                .orElseThrow();
        int status = record.get("exit_code").asInt();
        boolean right = status == 0
                ? job.host()
                                .run("cd " + job.directory() + "; " + job.kind().check())
                                .status()
                        == 0
                : status == 75 && job.kind().name().equals("plain");
        if (!right)
            wrong.add(job.kind().name() + " of " + job.host().name() + ": "
                    + job.host()
                            .run("potluck why %1$s; potluck logs %1$s 2>&1 >/dev/null | tail -12".formatted(job.id()))
                            .out());
        return status != 0 ? "failed" : record.get("attempt").asInt() > 0 ? "done after running again" : "done";
    }

    private static long liveHeap(Host host) {
        return Long.parseLong(host.ok(
                "jcmd " + host.agent() + " GC.class_histogram | awk '$1 == \"Total\" { print int($3 / 1024) }'"));
    }
}
