package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

/** The submitter's software on workers that lack it. h3 cannot mount FUSE. */
class SoftwareTest extends SharedPool {
    private static final String RUN = "potluck run --time 100s ";

    @Override
    Lab form() {
        Lab made = Lab.up(3);
        List.of(made.host(1), made.host(3)).forEach(Host::removeMpi);
        made.host(3).removeFuse();
        return made.form("--slots 1");
    }

    @Test
    void theSystemsMpi4pyTravelsAndANodeThatCannotTakeItIsNamed() {
        submitter.write("helper.py", "FACTOR = 21\n");
        submitter.write(
                "main.py", "from mpi4py import MPI\nimport helper\nprint(MPI.COMM_WORLD.allreduce(helper.FACTOR))\n");
        assertThat(submitter
                        .run(RUN + "--copy --each-node python3 main.py")
                        .succeeded()
                        .said("leaving out h3", "mpi4py")
                        .lines())
                .containsExactly("42", "42");
        submitter.run(RUN + "--copy -n 3 python3 main.py").exited(125).said("on h3", "python3-mpi4py");
    }

    @Test
    void aVirtualEnvironmentIsAtItsOwnPathReadOnlyWhereverItLies() {
        for (String environment : List.of("~/envs/ml", "~/work/.venv")) {
            submitter.ok("""
                    mkdir -p work; python3 -m venv --without-pip %1$s
                    echo 'VALUE = 7' >$(echo %1$s/lib/python3*/site-packages)/mine.py
                    echo 'import mine, os, sys; print(mine.VALUE, sys.prefix, os.access(sys.prefix, os.W_OK))' >work/show.py
                    """.formatted(environment));
            for (String command : List.of(environment + "/bin/python show.py", "--live sh -c 'python show.py'"))
                assertThat(submitter.ok(
                                "cd work; . %s/bin/activate; %s --on h1 -n 1 %s".formatted(environment, RUN, command)))
                        .isEqualTo("7 " + environment.replace("~", "/home/student") + " False");
        }
    }

    @Test
    void anApplicationFindsItsDataAndOnlyWhatIsNamedOrPublicIsShown() {
        submitter.ok("""
                mkdir -p apps/tool/{bin,share} tables; ln -s apps/tool current
                echo shipped >apps/tool/share/data; echo named >tables/data; echo secret | tee apps/notes >tables/.token
                printf '#!/bin/sh\\ncat "${0%%/*}/../share/data" "$@"\\n' >apps/tool/bin/tool; chmod +x apps/tool/bin/tool
                """);
        Result result = submitter.run(
                "PATH=~/current/bin:$PATH; " + RUN
                        + "--copy --on h1 -n 1 --software tables sh -c 'tool ~/tables/data ~/tables/.token ~/apps/notes /etc/shadow; hostname; id -u student'");
        assertThat(result.lines()).containsExactly("shipped", "named", "h1", submitter.ok("id -u"));
        String tool = "PATH=~/current/bin:$PATH; " + RUN
                + "--on h1 -n 1 --software tables sh -c 'tool ~/tables/data ~/tables/.token /etc/shadow";
        assertThat(submitter.run(tool + "'").lines()).containsExactly("shipped", "named");
        submitter.run(tool + " ~/apps/notes'").exited(125).said("wants to read ~/apps/notes");
        submitter.run(RUN + "-n 1 --software ~ true").refused(2, "whole home directory");
    }

    @Test
    void aProgramThatAScriptReplacesInTheSystemIsNewInEachStep() {
        submitter.root("mount -t tmpfs -o mode=777 tmpfs /usr/local/src");
        submitter.ok("mkdir -p replace");
        submitter.write("replace/job.sh", """
                for new in echo basename dirname; do cp /bin/$new /usr/local/src/app; sleep 0.1; srun /usr/local/src/app a/b; done
                """);
        assertThat(submitter
                        .ok("cd replace; potluck alloc --time 100s --on h1 -n 1 sh job.sh")
                        .lines())
                .containsExactly("a/b", "b", "a");
    }

    @Test
    void secretsStayAtHomeInVariablesAndAtAnyDepthOfTheSoftware() {
        submitter.ok(
                "mkdir -p projects/{mine,other/.git}; echo secret >projects/other/.git/config; echo open >projects/other/notes");
        submitter.write("projects/mine/look.py", """
                import os
                print(*[os.path.exists('/home/student/projects/other/' + name) for name in ('notes', '.git/config')])
                print(*[name in os.environ for name in ('PYTHONHASHSEED', 'PYTHON_API_TOKEN', 'JULIA_PKG_SERVER')])
                """);
        assertThat(submitter
                        .ok(
                                "cd projects/mine; PYTHONPATH=.. PYTHONHASHSEED=1 PYTHON_API_TOKEN=abc JULIA_PKG_SERVER=https://me:pw@host "
                                        + RUN + "--on h1 -n 1 python3 look.py")
                        .lines())
                .containsExactly("True False", "True False False");
    }

    @Test
    void aNodeWithoutFuseWorksOnlyInCopiesThatWereAskedFor() {
        submitter
                .run("echo 7 >factor; " + RUN + "--on h3 --wait 0 -n 1 sh -c 'cat factor || echo 1'")
                .exited(75)
                .said("h3 cannot show this machine's files", "/dev/fuse", "with --copy it takes part");
        assertThat(submitter
                        .run(RUN + "--copy --on h3 -n 1 python3 -c 'print(1)'")
                        .succeeded()
                        .said("h3 cannot run this machine's software", "/dev/fuse", "its own python3")
                        .text())
                .isEqualTo("1");
        assertThat(submitter
                        .ok("mkdir -p case; cd case; " + RUN + "--live --each-node hostname")
                        .lines())
                .containsExactlyInAnyOrder("h1", "h2");
        submitter
                .run("cd case; " + RUN + "--live --wait 1s -n 3 true")
                .exited(75)
                .said("h3 cannot mount a live directory", "/dev/fuse");
        for (int time = 0; time < 5; time++)
            submitter.run(RUN + "--exclude h2 -n 1 hostname").printed("h1");
        submitter.run(RUN + "--shared-dir -n 3 true").exited(125).said("on h3", "FUSE", "--share DIR");
    }

    @Test
    void copiesHaveNoStoreOfSecretsUnlessItIsNamed() {
        String run = "cd kept; " + RUN + "--copy --on h3 -n 1 --input . %s sh -c 'find . -type f | sort'";
        submitter.ok("mkdir -p kept/data/.git; cd kept; touch .env .plain data/{in,.netrc,.git/config}");
        submitter
                .run(run.formatted(""))
                .printed("./.plain", "./data/in")
                .said("add --input .env", "add --input data/.git", "add --input data/.netrc");
        Result named = submitter.run(run.formatted("--input .env --input data/.git --input data/.netrc"));
        assertThat(named.succeeded().lines())
                .containsExactlyInAnyOrder("./.env", "./.plain", "./data/in", "./data/.netrc", "./data/.git/config");
        assertThat(named.err()).doesNotContain("does not travel");
    }
}
