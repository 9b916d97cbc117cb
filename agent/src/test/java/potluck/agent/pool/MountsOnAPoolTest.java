package potluck.agent.pool;

import static org.assertj.core.api.Assertions.assertThat;
import static potluck.agent.pool.TestPool.eventually;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import potluck.platform.Fixtures;
import potluck.protocol.local.StartRequest;
import potluck.protocol.local.Tenure;

/** Whole jobs whose worker has a sandbox, and so mounts the submitter's software and live directory. */
class MountsOnAPoolTest extends OnAPool {
    private static final String PYTHON = "/usr/bin/python3";

    private PoolNode ash;

    @BeforeEach
    void formPool() throws IOException {
        ash = pool.add("ash", 1);
        PoolNode birch = pool.add("birch", 1);
        birch.stop();
        birch.start(new StartRequest(null, null, Map.of("sandbox", List.of("true")), Tenure.UNLIMITED));
        eventually(() -> assertThat(ash.nodes()).hasSize(2).anyMatch(node -> node.sandbox()));
    }

    private RunningCommand python(String options, String code) throws IOException {
        Fixtures.put(ash.directory, "main.py", code);
        return ash.start(List.of((options + " " + PYTHON + " main.py").split(" ")));
    }

    @ParameterizedTest
    @ValueSource(strings = {"--live", "--no-live"})
    void anArraysLaterTasksImportAModuleThatWasEdited(String files) throws IOException {
        Path module = Fixtures.put(ash.directory.resolveSibling("modules"), "model.py", "VERSION = 'old'");
        ash.variables.put("PYTHONPATH", String.valueOf(module.getParent()));
        RunningCommand array = python(files + " --on birch --array 1-3", """
                import importlib, os, time
                print(importlib.import_module('mod' + 'el').VERSION, flush=True)
                if os.environ['POTLUCK_TASK'] == '1': time.sleep(3)
                """);
        array.prints("old\n");

        FileTime time = Files.getLastModifiedTime(module);
        Files.setLastModifiedTime(Files.writeString(module, "VERSION = 'new'"), time);

        assertThat(array.exits(0).lines()).containsExactly("new", "new");
    }

    @Test
    void eachStepRunsTheProgramAsItIsThen() throws IOException {
        Path prefix = ash.directory.resolveSibling("app");
        Files.createDirectories(prefix.resolve("lib"));
        Path program = Files.setAttribute(Fixtures.put(prefix.resolve("bin"), "app", ""), "unix:mode", 0755);
        // Each version has the same size and time.
        String script = """
                for version in 1 2 3; do
                  { echo '#!/bin/sh'; echo echo $version; } >%1$s; touch -d @1000 %1$s; sleep 0.1; srun %1$s
                done
                """.formatted(program);

        assertThat(ash.command("alloc", List.of("--on", "birch", "-n", "1", "/bin/sh", "-c", script))
                        .exits(0)
                        .lines())
                .containsExactly("1", "2", "3");
    }

    @Test
    void aDatabaseThatTwoNodesWriteThroughItsLogStopsTheJobAndIsNamed() throws IOException {
        python(
                        "-n 1 --on ash",
                        "import sqlite3; sqlite3.connect('results.db').executescript('pragma journal_mode=wal; create table rows (n)')")
                .exits(0);
        python("--live -n 2", """
                import os, sqlite3, time
                db = sqlite3.connect('results.db', isolation_level=None, timeout=60)
                for row in range(20):
                    db.execute('insert into rows values (1)')
                    open('%s.%d' % (os.environ['POTLUCK_RANK'], row), 'w').close()
                    while not all(os.path.exists('%d.%d' % (rank, row)) for rank in (0, 1)): time.sleep(0.01)
                """).exits(125).says("results.db-shm").says("journal_mode=DELETE");
    }

    @Test
    void ranksTakeTurnsWithALockThatTheyGiveUpByClosing() throws IOException {
        python("--live -n 2", """
                import fcntl, os, socket, time
                # Word of each turn goes past the live directory, as an MPI message would.
                if os.environ['POTLUCK_RANK'] == '0':
                    server = socket.create_server(('127.0.0.1', 0))
                    os.symlink(str(server.getsockname()[1]), 'port')
                    other = server.accept()[0]
                    other.send(b'x')
                else:
                    while not os.path.islink('port'): time.sleep(0.01)
                    other = socket.create_connection(('127.0.0.1', int(os.readlink('port'))))
                for turn in range(100):
                    assert other.recv(1)
                    with open('log', 'a') as log:
                        fcntl.flock(log, fcntl.LOCK_EX | fcntl.LOCK_NB)
                        print(turn, file=log)
                    other.send(b'x')
                """).exits(0);
        assertThat(Files.readAllLines(ash.directory.resolve("log"))).hasSize(200);
    }
}
