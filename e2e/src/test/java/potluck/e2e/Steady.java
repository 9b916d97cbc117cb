package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;

/** A detached run of {@code steady.c}, in a directory of its own. */
record Steady(Host submitter, String directory, String id, int steps) {
    static Steady submit(Host submitter, String options, String mpi, int steps) {
        String directory = submitter.ok("mktemp -d -p ~");
        String id = submitter.ok("cd %s; potluck run --detach --output out --error err %s /srv/lab/steady.%s %d"
                .formatted(directory, options, mpi, steps));
        return new Steady(submitter, directory, id, steps);
    }

    private int lines() {
        return Integer.parseInt(submitter.ok("cat " + directory + "/out 2>/dev/null | wc -l || true"));
    }

    /** Until it has printed some more. */
    Steady awaitProgress() {
        int before = lines();
        Lab.eventually(60, () -> assertThat(lines()).as(this::story).isGreaterThan(before + 15));
        return this;
    }

    String story() {
        return submitter
                .run("potluck why " + id + "; potluck logs " + id + " 2>&1 >/dev/null")
                .out();
    }

    Steady succeeds() {
        assertThat(submitter.run("potluck wait " + id).status()).as(this::story).isZero();
        return this;
    }

    /** Each of those ranks has printed every step once and in order, and its result has come back. */
    void isExact(int ranks) {
        assertThat(check(ranks, false)).allMatch(line -> line.matches("rank \\d+ step \\d+ sum \\d+"));
    }

    /** The same of the job's last attempt, after whatever earlier ones have printed. */
    void endsExact(int ranks) {
        var unused = check(ranks, true);
    }

    private List<String> check(int ranks, boolean onlyLast) {
        List<String> printed = submitter.ok("cat " + directory + "/out").lines().toList();
        for (int rank = 0; rank < ranks; rank++) {
            String own = "rank " + rank + " ";
            List<String> its =
                    printed.stream().filter(line -> line.startsWith(own)).toList();
            assertThat(onlyLast ? its.subList(Math.max(0, its.size() - steps), its.size()) : its)
                    .as(this::story)
                    .isEqualTo(IntStream.rangeClosed(1, steps)
                            .mapToObj(step -> own + "step " + step + " sum " + step * (step + 1) / 2)
                            .toList());
            assertThat(submitter.ok("cat " + directory + "/sum." + rank)).isEqualTo("" + steps * (steps + 1) / 2);
        }
        return printed;
    }

    int attempt() {
        return submitter.json("potluck jobs --all --json").stream()
                .filter(job -> job.get("id").asText().equals(id))
                .findFirst()
                .orElseThrow()
                .get("attempt")
                .asInt();
    }
}
