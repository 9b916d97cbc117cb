package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The recipes of the manual, from an environment that only the submitter has. */
@Tag("full")
class TrainingTest {
    private static final String TOOLS = "/opt/potluck-test/learning";

    private static Host form(Lab lab, String ownSlots, String workersSlots) {
        lab.create("--slots " + ownSlots);
        for (Host worker : lab.hosts.subList(1, lab.hosts.size())) {
            worker.root("mount -t tmpfs tmpfs " + TOOLS);
            lab.join(worker, "--slots " + workersSlots);
        }
        Lab.awaitPool(lab.hosts.size(), lab.hosts);
        Host laptop = lab.host(1);
        laptop.ok("mkdir work; cp $(dirname $(realpath $(which potluck)))/../examples/{train.py,recipes/*} work");
        return laptop;
    }

    private static Result work(Host laptop, String script) {
        return laptop.start("export PATH=" + TOOLS + "/bin:$PATH; cd work; " + script)
                .finish(Duration.ofMinutes(3))
                .succeeded();
    }

    private static String weightsOf(Host laptop, String command) {
        return work(laptop, "rm -f weights.pt; " + command + " >&2 || { cat *.out; exit 1; }; sha256sum <weights.pt")
                .text();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void trainingGivesTheWeightsOfALocalRun(boolean acrossNat) {
        try (Lab lab = Lab.up(3)) {
            if (acrossNat) List.of(2, 3).forEach(host -> lab.host(host).control("nat", "home"));
            Host laptop = form(lab, "1", "1");
            String local = weightsOf(laptop, "torchrun --nproc-per-node 2 train.py 40");
            assertThat(weightsOf(laptop, "potluck run -n 2 python train.py 40")).isEqualTo(local);
            assertThat(work(laptop, "potluck run -n 1 python train.py 1").out()).contains("After 1 steps");
            assertThat(weightsOf(laptop, "potluck run -n 2 --exclude h1 python train.py 40"))
                    .isEqualTo(local);
            assertThat(weightsOf(laptop, "potluck batch --wait train.sbatch train.py 40"))
                    .isEqualTo(local);
            assertThat(weightsOf(laptop, "potluck slurm sbatch --wait -x h1 train.sbatch train.py 40"))
                    .isEqualTo(local);
        }
    }

    @Test
    void daskAndANotebooksEnginesNeedNoAddress() {
        try (Lab lab = Lab.up(3)) {
            Host laptop = form(lab, "1", "2");
            assertThat(work(laptop, "potluck run -n 4 python squares.py").out()).contains("The sum is 328350");
            work(
                    laptop,
                    "python -c \"import nbformat as n; n.write(n.v4.new_notebook(cells=[n.v4.new_code_cell(open('engines.py').read())]), 'mpi.ipynb')\"");
            assertThat(work(laptop, "potluck alloc -n 3 jupyter nbconvert --execute --to markdown --stdout mpi.ipynb")
                            .out())
                    .containsPattern("\\[\\('h1', 3\\), \\('h[23]', 3\\), \\('h[23]', 3\\)]");

            Running notebook = laptop.start(
                    "export PATH=" + TOOLS
                            + "/bin:$PATH; cd work; exec potluck run --on h2 -n 1 --live --forward 8888 jupyter notebook --no-browser --IdentityProvider.token=sesame");
            notebook.awaitSaying("is running at", 90);
            assertThat(laptop.ok("curl -s 'localhost:8888/api/contents?token=sesame'"))
                    .contains("mpi.ipynb");
            laptop.ok("potluck cancel " + laptop.lastJob().get("id").asText());
            notebook.finish();
        }
    }
}
