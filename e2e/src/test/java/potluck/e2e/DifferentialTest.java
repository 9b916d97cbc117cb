package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Random programs that use files and variables, each under {@code mpiexec} on the submitter and then on three nodes. */
class DifferentialTest extends SharedPool {
    private static final int CASES = Lab.FULL ? 2000 : 200;
    private static final int AT_ONCE = 50;
    private static final String HOME = "/home/student";
    private static final List<String> OWN = List.of("a.txt", "b.txt", "new", "new", "sub/c.txt", "sub/new", "made/new");
    private static final List<String> OTHER = List.of(
            "../beside.txt",
            "../results",
            "../results/r",
            HOME + "/top.txt",
            HOME + "/new.txt",
            HOME + "/data/d.txt",
            HOME + "/data/new",
            ".old",
            ".env",
            "sub/.old",
            HOME + "/.settings/s",
            "/tmp/named",
            "/tmp/named/n",
            "/tmp/named.txt");
    private static final List<String> DIRECTORIES =
            List.of(".", "sub", "made", "..", "../results", HOME + "/data", "/tmp/named");
    // What one rank leaves there, another node's does not find.
    private static final List<String> SCRATCH = List.of("/tmp/loose", HOME + "/.cache/loose", HOME + "/.loose");
    private static final List<String> OPTIONS = List.of(
            "",
            "",
            "--input .",
            "--live",
            "--input . --input ~/data",
            "--writable .. --writable ~/data",
            "--live --input .old --writable ../results");
    private static final String DRIVER = """
            reset() {
              cd; rm -rf w data top.txt new.txt .settings .loose .cache/loose /tmp/{named,named.txt,loose}
              mkdir -p w/job/sub data .settings .cache
              for file in w/job/{a.txt,b.txt,sub/c.txt,.old,.env,sub/.old} w/beside.txt top.txt data/d.txt .settings/s /tmp/named.txt; do printf "${file##*/}" >$file; done
              cd w/job
            }
            finish() {
              echo "status $1"; cd; local all='w data top.txt new.txt .settings /tmp/named /tmp/named.txt'
              { find $all -name 'potluck-*' -prune -o -printf '%p %m\\n'; grep -r --exclude-dir='potluck-*' '' $all; } 2>/dev/null | sort; echo ===
            }
            export SCALE=10 MODE=fast DATA=~/data
            tuned='--oversubscribe --mca pml ob1 --mca btl self,vader --mca osc ^ucx'
            try() { # OPTIONS PLAN ARGUMENT...
              export PLAN=$2
              reset; HWLOC_COMPONENTS=-gl,-opencl,-pci,-linuxio HWLOC_PLUGINS_PATH=/nonexistent mpiexec.openmpi $tuned -n 3 /srv/lab/paths.openmpi "${@:3}" </dev/null; finish $?
              reset; eval "potluck run -n 3 --time 60s $1" /srv/lab/paths.openmpi "${@:3}" </dev/null 2>/tmp/said; finish $?
              cat /tmp/said; echo ===
            }
            """;

    /** {@code paths} are those that it uses. */
    private record Case(String options, String plan, List<String> paths, List<String> arguments) {
        String call() {
            return "try '" + options + "' '" + plan + "' " + String.join(" ", arguments) + "\n";
        }
    }

    @Override
    Lab form() {
        return Lab.pool(3);
    }

    private static <T> T any(Random random, List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    private static Case caseOf(int seed) {
        Random random = new Random(seed * 0x9E3779B97F4A7C15L);
        // A few paths, so that the lines meet each other.
        List<String> files = Stream.generate(() -> any(random, random.nextInt(4) == 0 ? OTHER : OWN))
                .limit(3)
                .toList();
        List<String> paths = new ArrayList<>(files);
        List<String> lines = new ArrayList<>();
        for (int left = 3 + random.nextInt(6); left > 0; left--) {
            String file = any(random, files);
            String line = switch (random.nextInt(14)) {
                case 0 -> "variable " + any(random, List.of("SCALE", "MODE", "DATA", "HOME", "UNSET"));
                case 1 -> {
                    paths.add(any(random, DIRECTORIES));
                    yield any(random, List.of("list ", "list ", "mkdir ")) + paths.get(paths.size() - 1);
                }
                // Between /tmp and the home lie two file systems on some machines, and one on others.
                case 2 -> file.startsWith("/tmp") ? "remove " + file : "rename " + file + " " + any(random, OWN);
                case 3 -> any(random, List.of("append ", "read ", "test ")) + any(random, SCRATCH);
                default ->
                    any(
                                    random,
                                    List.of(
                                            "read",
                                            "read",
                                            "test",
                                            "create",
                                            "append",
                                            "append",
                                            "lock",
                                            "map-read",
                                            "map-write",
                                            "remove"))
                            + " " + file;
            };
            paths.add(line.replaceFirst(".* ", ""));
            lines.add(any(random, List.of("0", "1", "2", "*")) + " " + line);
        }
        List<String> named = paths.stream()
                .filter(path -> path.startsWith("/tmp/named") || (path.contains(".txt") && random.nextInt(3) == 0))
                .map(path -> path.replaceFirst("/n$", ""))
                .distinct()
                .toList();
        return new Case(any(random, OPTIONS), String.join(";", lines), paths, named);
    }

    @Test
    void outputAndFilesAreEqualOrThePathIsNamed() {
        int equal = 0;
        int stopped = 0;
        for (int first = 0; first < CASES; first += AT_ONCE) {
            List<Case> cases = IntStream.range(first, first + AT_ONCE)
                    .mapToObj(DifferentialTest::caseOf)
                    .toList();
            String[] parts = submitter
                    .run(DRIVER + cases.stream().map(Case::call).collect(Collectors.joining()))
                    .succeeded()
                    .out()
                    .split("===\n", -1);
            for (int i = 0; i < cases.size(); i++) {
                Case tried = cases.get(i);
                String local = withoutScratch(parts[3 * i]);
                String pool = withoutScratch(parts[3 * i + 1]);
                String said = parts[3 * i + 2];
                String what = "seed " + (first + i) + ": " + tried.call() + said;
                assertThat(local).as(what).contains("status 0\n");
                if (pool.equals(local)) {
                    equal++;
                    continue;
                }
                // A hidden name is kept from the ranks, or from this machine, with the job going on.
                String naming = said.lines()
                        .filter(line -> pool.contains("status 125\n")
                                ? line.matches("potluck: rank [12] on h[13] wants to .*|.* were two files.*")
                                : line.matches(".*(is kept from it|it is hidden).*"))
                        .collect(Collectors.joining("\n"));
                if (naming.isEmpty()) assertThat(pool).as(what).isEqualTo(local);
                assertThat(tried.paths())
                        .as(what)
                        .anyMatch(path -> naming.contains(String.valueOf(
                                Path.of(HOME, "w/job").resolve(path).normalize().getFileName())));
                stopped++;
            }
        }
        assertThat(equal).isGreaterThan(CASES / 2);
        assertThat(stopped).isGreaterThan(CASES / 10);
    }

    private static String withoutScratch(String text) {
        return text.replaceAll("(?m)^.*loose.*\n", "");
    }
}
