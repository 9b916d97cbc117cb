package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Tools that know only Slurm, on workers that have none of their software. */
@Tag("full")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class WorkflowToolsTest {
    private static final String TOOLS = "/opt/potluck-test/workflows";

    private Lab lab;
    private Host laptop;

    @BeforeAll
    void up() {
        lab = Lab.up(3);

        for (Host worker : List.of(lab.host(2), lab.host(3))) {
            worker.removeToolchain();
            worker.root("rm -r /usr/bin/snakemake /usr/share/modules; mount -t tmpfs tmpfs " + TOOLS);
        }
        laptop = lab.formAroundLaptop().host(1);
    }

    @AfterAll
    void down() {
        if (lab != null) lab.close();
    }

    @AfterEach
    void noJobIsLeft() {
        Lab.eventually(
                20, () -> assertThat(laptop.ok("potluck slurm squeue -h")).isEmpty());
    }

    /** Runs {@code command} in a new directory, which has that one file. */
    private List<String> run(String file, String content, String command) {
        laptop.write("/tmp/" + file, content);
        return laptop.ok("cd $(mktemp -d -p ~); mv /tmp/" + file + " .; " + command)
                .lines()
                .toList();
    }

    private List<String> python(String program) {
        return run("flow.py", program, "PATH=" + TOOLS + "/bin:$PATH timeout 60 potluck slurm python flow.py");
    }

    @ParameterizedTest
    // Under --slurm, Snakemake would otherwise ask about only three jobs in 100 s.
    @ValueSource(
            strings = {
                "--cluster sbatch",
                "--slurm --max-status-checks-per-second 1 --default-resources slurm_partition=pool mem_mb=100"
            })
    void snakemake(String options) {
        assertThat(run(
                        "Snakefile",
                        """
                        rule all:
                            input: expand("{n}.txt", n=range(3))
                        rule one:
                            output: "{n}.txt"
                            shell: "hostname >{output}"
                        """,
                        "timeout -s KILL 100 potluck slurm snakemake -j 4 " + options + " >&2; cat ?.txt"))
                .hasSize(3)
                .isSubsetOf("h2", "h3");
    }

    @Test
    void submititRequeuesAJobThatHasSavedItself() {
        assertThat(python("""
                        import os, pathlib, socket, time, submitit

                        class Counter(submitit.helpers.Checkpointable):
                            runs = 0
                            def __call__(self):
                                self.runs += 1
                                pathlib.Path("started").touch()
                                if self.runs == 1:
                                    time.sleep(100)
                                return self.runs, socket.gethostname()

                        executor = submitit.AutoExecutor(folder="logs")
                        executor.update_parameters(timeout_min=10, slurm_partition="pool")
                        job = executor.submit(Counter())
                        while not os.path.exists("started"):
                            time.sleep(0.1)
                        job._interrupt(timeout=True)
                        runs, host = job.result()
                        print(executor.cluster, runs, host != socket.gethostname())
                        print([each.result() for each in executor.map_array(pow, [2, 3, 4], [2, 2, 2])])
                        """)).containsExactly("slurm 2 True", "[4, 9, 16]");
    }

    @Test
    void daskJobqueue() {
        assertThat(python("""
                        import socket
                        from dask.distributed import Client
                        from dask_jobqueue import SLURMCluster

                        with SLURMCluster(cores=2, processes=1, memory="500MB", scheduler_options={"host": "%s"}) as cluster, Client(cluster) as client:
                            cluster.scale(jobs=2)
                            client.wait_for_workers(2)
                            print(sorted(client.run(socket.gethostname).values()))
                            print(client.submit(sum, client.map(lambda n: n * n, range(10))).result())
                        """.formatted(laptop.address()))).containsExactly("['h2', 'h3']", "285");
    }

    @Test
    void parsl() {
        assertThat(python("""
                        import parsl
                        from parsl.executors import HighThroughputExecutor
                        from parsl.providers import SlurmProvider

                        @parsl.python_app
                        def where():
                            import socket
                            return socket.gethostname()

                        pool = HighThroughputExecutor(address="%s", max_workers_per_node=1, provider=SlurmProvider(max_blocks=1))
                        with parsl.load(parsl.Config(executors=[pool])):
                            for each in [where() for _ in range(3)]:
                                print(each.result())
                        """.formatted(laptop.address()))).hasSize(3).isSubsetOf("h2", "h3");
    }

    @ParameterizedTest
    @CsvSource({"module load greeter, greet", "'', srun greet"})
    void environmentModules(String before, String command) {
        assertThat(run("job.sh", "#!/bin/bash\nmodule load greeter\n" + command + "\n", """
                        mkdir -p ~/apps/greeter/{bin,share} ~/modules; echo hello >~/apps/greeter/share/word
                        printf '#!/bin/sh\\necho $(cat $GREETER_DATA/word) $(hostname)\\n' >~/apps/greeter/bin/greet; chmod +x ~/apps/greeter/bin/greet
                        printf '%s\\n' '#%Module' "prepend-path PATH $HOME/apps/greeter/bin" "setenv GREETER_DATA $HOME/apps/greeter/share" >~/modules/greeter
                        . /usr/share/modules/init/bash; module use ~/modules
                        BEFORE
                        potluck slurm sbatch -Q --wait -w h2 -o out job.sh || true; cat out
""".replace("BEFORE", before)))
                .containsExactly("hello h2");
    }
}
