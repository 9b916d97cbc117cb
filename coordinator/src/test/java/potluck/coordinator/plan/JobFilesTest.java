package potluck.coordinator.plan;

import static org.assertj.core.api.Assertions.assertThat;
import static potluck.platform.Fixtures.failureOf;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import potluck.core.JobId;
import potluck.dialect.Specs;
import potluck.mpi.Elf;
import potluck.mpi.Inspection;
import potluck.mpi.OwnSystem;
import potluck.mpi.Program;
import potluck.platform.Fixtures;
import potluck.protocol.job.Word;
import potluck.protocol.spec.JobSpec;
import potluck.share.content.Item;

class JobFilesTest {
    @TempDir
    Path temp;

    private Path here;

    @BeforeEach
    void makeFiles() throws IOException {
        here = temp.toRealPath().resolve("here");
        for (String name : List.of("prog", "in.txt", "data/a.txt", "out/old.txt", "unnamed.txt", "../far/table.txt"))
            Fixtures.put(here, name, "");
    }

    private Program binary() {
        return new Program("./prog", here.resolve("prog"), new Elf("x86_64"), null);
    }

    private JobFiles files(String line) {
        List<String> words = List.of(("-n 1 " + line).split(" "));
        JobSpec spec = Specs.in(here, words);
        return new JobFiles(
                new JobRequest(
                        new JobId("0a1b2c3d"),
                        spec,
                        JobRequest.Role.PROGRAMS,
                        spec.task().command(),
                        null,
                        here,
                        any -> OwnSystem.ROOT,
                        new Gate(spec.start(), () -> 0)),
                new Inspection(
                        OwnSystem.ROOT,
                        binary(),
                        List.of(),
                        Map.of(),
                        null,
                        null,
                        null,
                        "",
                        List.of(),
                        List.of(),
                        Optional.empty(),
                        false,
                        false));
    }

    @Test
    void namedFilesTravelAndParentsOfNamedPathsExist() {
        JobFiles files = files("./prog in.txt --file=data/a.txt out/new.txt 42");

        assertThat(files.workItems())
                .containsExactly(
                        new Item("data/a.txt", here.resolve("data/a.txt")),
                        new Item("in.txt", here.resolve("in.txt")),
                        Item.directory("out"));
        assertThat(files.stayBehind()).isEmpty();
        assertThat(files.placeOf(binary())).isEqualTo("program/bin/prog");
    }

    @Test
    void directoriesAndFilesElsewhereStayBehindWithAWarning() {
        JobFiles files = files("./prog data ../far/table.txt /dev/null");

        assertThat(files.stayBehind()).containsExactly("data", "../far/table.txt");
        assertThat(files.workItems()).containsExactly(Item.directory("data"));
    }

    @Test
    void anInputTravelsWholeAndOnce() {
        assertThat(files("--input data ./prog data/a.txt data/new.txt").workItems())
                .containsExactly(new Item("data", here.resolve("data")), new Item("prog", here.resolve("prog")));
    }

    @Test
    void pathsThatWouldLeadAstrayAreMended() {
        JobFiles files = files("--input ../far ./prog");

        assertThat(files.remoteWord("../far/table.txt")).isEqualTo(Word.inJob("work/far/table.txt"));
        assertThat(files.remoteWord("-f=" + here + "/in.txt").at("/job")).isEqualTo("-f=/job/work/in.txt");
        assertThat(files.remoteWord("$(date) x")).isEqualTo(Word.of("$(date) x"));
    }

    @Test
    void aMissingOrClashingInputIsRefused() throws IOException {
        Fixtures.put(temp, "in.txt", "");

        assertThat(failureOf(() -> files("--input nothing ./prog")).cause())
                .isEqualTo("there is no such file or directory");
        assertThat(failureOf(() -> files("--input ../in.txt ./prog").workItems())
                        .cause())
                .contains("that name is taken");
    }
}
