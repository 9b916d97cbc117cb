package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Arrays, on three hosts of one slot. */
class ArrayTest extends SharedPool {
    @Override
    Lab form() {
        return Lab.pool(3);
    }

    @Test
    void tasksSpreadOverThePoolAndTheirFilesTravelOnce() {
        submitter.ok("mkdir spread; head -c 20000000 /dev/urandom >spread/data");
        String sent = "cat /sys/class/net/eth0/statistics/tx_bytes";
        long before = Long.parseLong(submitter.ok(sent));
        int jobs = submitter.json("potluck jobs --all --json").size();

        submitter
                .run(
                        "cd spread; potluck run --array 1-40 --input data sh -c 'sleep 0.3; test -s data && hostname >on.$POTLUCK_TASK' && ls on.* | wc -l && sort -u on.*")
                .printed("40", "h1", "h2", "h3");

        assertThat(Long.parseLong(submitter.ok(sent)) - before).isLessThan(60_000_000);
        assertThat(submitter.json("potluck jobs --all --json")).hasSize(jobs + 1);
        assertThat(submitter.lastJob().get("tasks").get("done").asInt()).isEqualTo(40);
    }

    @Test
    void aBatchArraysScriptRunsWhereItsSlotIs() {
        submitter.write("sweep.sh", "#!/bin/sh\n#SBATCH -a 1-12 -o logs/%a.out\nsleep 0.4\nhostname\n");
        submitter
                .run("mkdir sweep; cd sweep; potluck batch -W ../sweep.sh >&2 && ls logs | wc -l && sort -u logs/*")
                .printed("12", "h1", "h2", "h3");
    }

    @Test
    void eachTaskMayBeAnMpiJob() {
        submitter.write("pairs.sh", "#!/bin/sh\n#SBATCH -a 1-3 -n 2\nmpirun /srv/lab/act.openmpi\n");
        submitter
                .run(
                        "mkdir pairs; cd pairs; potluck batch -W ../pairs.sh >&2 && cat potluck-*_[123].out | grep -c 'of 2'")
                .printed("6");
        submitter
                .run("potluck run -n 3 --array 0,5 /srv/lab/act.mpich | grep -c 'of 3'")
                .printed("6");
    }

    @Test
    void anotherPersonsJobGetsInBetweenTasks() {
        String id = submitter.ok("potluck run --detach --array 1-100000 sleep 0.1");
        try {
            Lab.eventually(
                    30, () -> assertThat(submitter.lastJob().get("nodes")).hasSize(3));
            lab.host(3).run("potluck run -n 3 --wait 15s hostname | sort").printed("h1", "h2", "h3");
            int ended = endedOf(submitter.lastJob());
            Lab.eventually(30, () -> assertThat(endedOf(submitter.lastJob())).isGreaterThan(ended + 5));
            assertThat(lab.host(1).ok("potluck jobs")).contains("of 100000 tasks done");
        } finally {
            submitter.ok("potluck cancel " + id);
        }
    }

    private static int endedOf(JsonNode job) {
        return job.get("tasks").get("done").asInt()
                + job.get("tasks").get("returning").asInt();
    }

    @Test
    @Tag("full")
    void theTasksOfALostNodeRunAgain() {
        submitter.ok("mkdir lost");
        Running job = submitter.start(
                "cd lost; potluck run --array 1-60 sh -c 'sleep 0.5; echo $POTLUCK_TASK >$POTLUCK_TASK.txt; hostname'");
        job.awaitLines(15);
        Host worker = lab.host(3);
        worker.control("poweroff");
        try {
            job.finish().succeeded().said("again");
            assertThat(submitter.ok("cat lost/*.txt | sort -n").lines())
                    .containsExactlyElementsOf(IntStream.rangeClosed(1, 60)
                            .mapToObj(Integer::toString)
                            .toList());
        } finally {
            worker.control("boot");
            worker.ok("potluck start");
            Lab.awaitPool(3, lab.hosts);
        }
    }

    @Test
    void aTerminalShowsProgress() {
        assertThat(submitter.ok("script -qec 'potluck run --array 1-9 sleep 0.4' /dev/null"))
                .containsPattern("[1-8] of 9 tasks done");
    }
}
