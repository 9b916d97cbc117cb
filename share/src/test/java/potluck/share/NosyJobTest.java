package potluck.share;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import potluck.core.Failure;
import potluck.core.workspace.Permission;
import potluck.platform.host.Commands;
import potluck.platform.host.SystemFiles;
import potluck.platform.state.Home;
import potluck.protocol.files.FileCall;
import potluck.protocol.files.FileOperation;
import potluck.protocol.files.FileReply;
import potluck.protocol.files.FileService;
import potluck.share.content.SafeNames;
import potluck.share.serving.Asker;

/** A job that is not live, whose rank uses a shell on a real mount. The user's home is the directory above the job's. */
@Timeout(120)
class NosyJobTest {
    private static final String SECRET = "the secret";

    @TempDir
    Path temp;

    private TestMounts mounts;
    private Path here;
    private TestFiles user;
    private TestMounts.Live worker;

    @BeforeEach
    void mount() throws IOException {
        here = temp.toRealPath().resolve("home/lab");
        for (String name : List.of(
                "main.c",
                "sub/notes.txt",
                ".hidden",
                ".env",
                "data/.index",
                "../diary",
                "../.ssh/key",
                "../far/key",
                "../../state/key")) ShareFixture.write(here.resolve(name).normalize(), SECRET);
        for (String name : List.of("in.txt", "data/table", "../shown/table"))
            ShareFixture.write(here.resolve(name).normalize(), "open");
        mounts = new TestMounts(temp);
        user = new TestFiles(
                here,
                temp.toRealPath().resolve("state"),
                List.of(
                        new Permission(Permission.Kind.NAMED, here + "/in.txt"),
                        new Permission(Permission.Kind.NAMED, here + "/new"),
                        new Permission(Permission.Kind.NAMED, here + "/deep/named"),
                        new Permission(Permission.Kind.READ, here + "/data"),
                        new Permission(
                                Permission.Kind.READ,
                                here.resolveSibling("shown").toString())));
        worker = mounts.live(user, Set.of());
    }

    @AfterEach
    void unmount() {
        mounts.close();
    }

    /** All that it printed. */
    private String rank(String script) {
        List<String> words =
                new ArrayList<>(List.of("nsenter", "--preserve-credentials", "-m", "-t", "" + worker.holder()));
        if (Home.uid() != 0) words.add("-U");
        words.addAll(List.of("sh", "-c", "cd " + worker.point() + " || exit; " + script));
        return Commands.run(words, Map.of("PATH", Commands.SYSTEM_PATH), temp, Duration.ofSeconds(60))
                .output()
                .strip();
    }

    private void letATickPass() throws InterruptedException {
        Thread.sleep(30);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "cat main.c sub/notes.txt .hidden .env data/.index ../diary ../.ssh/key ../../state/key",
                "mv main.c mine; cat mine",
                "mv main.c in.txt; cat in.txt",
                "mv main.c new; cat new",
                "mv main.c data/x; cat data/x",
                "mv sub data; cat data/sub/notes.txt",
                "mv sub/notes.txt sub/named; mv sub deep; cat deep/named",
                "mkdir mine; mv main.c mine; cat mine/main.c; mv mine new; cat new/main.c",
                "mkdir .mine; mv main.c .mine; mv sub .sub; cat .mine/main.c .sub/notes.txt",
                "mv .hidden plain; cat plain; mv data/.index data/index; cat data/index",
                "ln main.c in2; cat in2; ln main.c data/x; cat data/x; rm in.txt; ln main.c in.txt; cat in.txt",
                "ln -s main.c link; cat link; ln -sf ../diary in.txt; cat in.txt; ln -s ../../far data/far; cat data/far/key",
                "echo more >>main.c; cat main.c",
                "truncate -s 9999 main.c; cat main.c; dd if=/dev/zero of=main.c bs=1 count=1 seek=20 conv=notrunc; cat main.c",
                "mv sub old; mkdir mine; mv old/notes.txt mine; mv mine data; cat data/mine/notes.txt",
                "exec 3<main.c; rm main.c; echo mine >main.c; cat <&3",
                "exec 3<main.c; mv main.c mine; cat /proc/self/fd/3"
            })
    void noTrickReadsAPrivateFile(String script) {
        assertThat(rank("cat in.txt data/table; " + script))
                .startsWith("openopen")
                .doesNotContain(SECRET.substring(1));
        assertThat(user.questions).isNotEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "echo x >../diary",
                "rm ../diary",
                "mv ../diary .",
                "echo x >../new",
                "echo x >>../shown/table",
                "ln ../shown/table t && echo x >t",
                "echo x >.hidden",
                "rm .hidden",
                "mv in.txt .hidden",
                "echo x >os.py",
                "echo x >t; mv t sub/run.sh",
                "chmod 777 .",
                "mv ../lab ../other"
            })
    void nothingChangesOutsideTheJobsDataWithoutAQuestion(String script) throws IOException {
        assertThat(rank(script + " && echo done")).doesNotContain("done");

        assertThat(here.resolveSibling("diary")).hasContent(SECRET);
        assertThat(here.resolveSibling("shown/table")).hasContent("open");
        assertThat(here.resolve(".hidden")).hasContent(SECRET);
        assertThat(List.of(here.resolveSibling("new"), here.resolve("os.py"), here.resolve("sub/run.sh")))
                .noneMatch(Files::exists);
    }

    @Test
    void aDirectoryTakesNeitherWhatIsDeniedNorCodeAlong() throws IOException {
        user.rights.add(
                List.of(
                        new Permission(Permission.Kind.READ, here.toString()),
                        new Permission(Permission.Kind.DENIED, here + "/sub/notes.txt"),
                        new Permission(Permission.Kind.WRITE, here + "/out")),
                Map.of());

        assertThat(rank("mv sub other; cat sub/* other/*; mkdir -p out/x; echo 1 >out/x/__init__.py; mv out/x numpy"))
                .doesNotContain(SECRET);
        assertThat(here.resolve("out/x/__init__.py")).exists();
        assertThat(user.questions).containsExactly("write numpy/__init__.py");
    }

    @Test
    void aFileThatAnEditorSavesInTheJobsDirectoryDoesNotBecomeReadableWithIt() throws IOException {
        rank("mkdir mine");
        Files.writeString(here.resolve("mine/draft"), SECRET);
        assertThat(rank("mv mine new; cat new/draft")).doesNotContain(SECRET);
    }

    @Test
    void theNextAgentPutsBackWhatWorkersChangedAndLeavesWhatWasSavedSince() throws Exception {
        letATickPass();
        rank("echo x >>in.txt; touch done; sleep 0.1; touch done; echo x >t; mv t main.c; ln -s a b");
        Path edited = Files.writeString(here.resolve("draft"), "edited");
        Files.setLastModifiedTime(
                edited,
                FileTime.from(Files.getLastModifiedTime(edited).toInstant().plusSeconds(5)));
        Files.move(edited, here.resolve("main.c"), StandardCopyOption.ATOMIC_MOVE);

        new TestFiles(here, temp.toRealPath().resolve("state"), List.of()).files.restore();
        assertThat(here.resolve("in.txt")).hasContent("open");
        assertThat(here.resolve("main.c")).hasContent("edited");
        assertThat(here).isDirectoryNotContaining("glob:**/{done,t,.potluck*}");
    }

    @Test
    void namesAreShownButNoHiddenOneAndNoStore() {
        assertThat(
                        rank("ls -A . data; test -f ../diary && echo diary; test -e ../.ssh || test -e .env || test -e ../../state || echo absent")
                                .lines())
                .containsExactly(".:", "data", "in.txt", "main.c", "sub", "", "data:", "table", "diary", "absent");
        assertThat(user.questions).isEmpty();
        assertThat(rank("ls ../far")).doesNotContain("key");
        assertThat(user.questions).containsExactly("list ../far");
    }

    @Test
    void whatTheJobMadeOrReplacedWholeIsItsToReadUnderAnyName() {
        assertThat(
                        rank(
                                "exec 3<>main.c; echo 1 >made; mv made moved; echo 2 >main.c; mv in.txt old; mkdir d; echo 3 >d/f; mv d new; cat moved main.c new/f old"))
                .isEqualTo("1\n2\n3\nopen");
        assertThat(user.questions).isEmpty();
    }

    @Test
    void whatAnEditorSavesDuringTheJobIsTheUsers() throws Exception {
        rank("echo mine >out.txt");
        letATickPass();
        Files.move(
                Files.writeString(here.resolve("draft"), SECRET),
                here.resolve("out.txt"),
                StandardCopyOption.ATOMIC_MOVE);
        try (OutputStream editor = Files.newOutputStream(here.resolve("main.c~"))) {
            editor.write(SECRET.getBytes(UTF_8));
            assertThat(rank("cat out.txt main.c~")).doesNotContain(SECRET);
        }
        assertThat(user.questions).containsExactly("read out.txt", "read main.c~");
    }

    @Test
    void oneAnswerSettlesADirectoryButNotItsHiddenNames() {
        user.answer = Asker.Answer.ALWAYS;
        assertThat(rank("cat main.c & cat sub/notes.txt; wait")).isEqualTo(SECRET + SECRET);
        assertThat(user.questions).hasSize(1);
        assertThat(temp.resolve("state/allowed.txt")).content().endsWith("read " + here + "\n");

        user.answer = Asker.Answer.NO;
        assertThat(rank("cat .hidden; cat .hidden"))
                .contains("Permission denied")
                .doesNotContain(SECRET);
        assertThat(user.questions).hasSize(2);
        assertThat(user.warnings).containsExactly("a rank on another node was not allowed to read ~/lab/.hidden");
    }

    @Test
    void linksHiddenNamesAndTheRightToRunExistOnlyForTheJob() {
        assertThat(rank(
                        "ln -s in.txt link; mkdir -p .git/hooks; echo 1 >.git/hooks/.x; echo 2 >.part; mv .part whole; echo echo 3 >tool; chmod +x tool;"
                                + " cat link .git/hooks/.x whole; ./tool; ls -A | grep -c 'link\\|git'"))
                .isEqualTo("open1\n2\n3\n2");
        assertThat(List.of(here.resolve("link"), here.resolve(".git")))
                .noneMatch(path -> Files.exists(path, LinkOption.NOFOLLOW_LINKS));

        assertThat(user.files.finish()).hasSize(3);
        assertThat(user.files.shortfall()).isEmpty();
        assertThat(here.resolve("potluck-0a1b2c3d/birch/link")).isSymbolicLink();
        assertThat(here.resolve("potluck-0a1b2c3d/birch/.git/hooks/.x")).hasContent("1");
        assertThat(here.resolve("whole")).hasContent("2");
        assertThat(Files.isExecutable(here.resolve("tool"))).isFalse();
        assertThat(here).isDirectoryNotContaining("glob:**/.potluck*");
    }

    @Test
    void aHiddenFileThatRanksMadeHereTooFailsTheJob() throws IOException {
        rank("echo 1 >>.log");
        Files.writeString(here.resolve(".log"), "0");

        user.files.finish();
        assertThat(user.files.shortfall())
                .get()
                .extracting(Failure::cause)
                .asString()
                .contains(".log");
    }

    @Test
    void everyOriginalIsKeptAndARetryHasAllThatOnlyWorkersChanged() throws Exception {
        letATickPass();
        rank(
                "echo x >>in.txt; echo y >>in.txt; echo x >t; mv t main.c; mv sub other; rm other/notes.txt; rmdir other; mkdir made; echo x >made/f;"
                        + " echo x >data/table; echo x >both; ln -s a b; touch done; sleep 0.1; touch done");
        letATickPass();
        Files.writeString(here.resolve("both"), "here", StandardOpenOption.APPEND);
        assertThat(user.replaced.resolve("in.txt")).hasContent("open");
        assertThat(user.replaced.resolve("main.c")).hasContent(SECRET);
        assertThat(user.replaced.resolve("other/notes.txt")).hasContent(SECRET);

        assertThat(user.files.restore())
                .filteredOn(line -> line.startsWith("warning"))
                .singleElement()
                .asString()
                .contains("both");
        assertThat(SystemFiles.list(here))
                .extracting(path -> String.valueOf(path.getFileName()))
                .containsExactly(".env", ".hidden", "both", "data", "in.txt", "main.c", "potluck-0a1b2c3d", "sub");
        assertThat(Stream.of("in.txt", "data/table", "main.c", "sub/notes.txt")
                        .map(name -> SystemFiles.read(here.resolve(name))))
                .containsExactly("open", "open", SECRET, SECRET);
        assertThat(here.resolve("potluck-0a1b2c3d/attempt-1/made/f")).hasContent("x");
    }

    @Test
    void aChangeWhoseOriginalCannotBeKeptIsRefusedAndStopsTheJob() throws IOException {
        Files.createFile(user.replaced);
        rank("echo x >main.c; rm in.txt");

        assertThat(here.resolve("main.c")).hasContent(SECRET);
        assertThat(here.resolve("in.txt")).exists();
        assertThat(user.stops).hasSize(2).allMatch(failure -> failure.cause().contains("cannot be kept"));
    }

    /** Its calls need not be those of a kernel. It never empties a file, which would make that its own. */
    @Test
    void randomCallsReadNoSecret() throws IOException {
        FileService calls = user.workerOn(mounts);
        Random random = new Random(1);
        List<String> names = List.of(
                "",
                "",
                "",
                "sub",
                "data",
                "new",
                "deep",
                "named",
                "x",
                ".x",
                "main.c",
                "notes.txt",
                "in.txt",
                ".hidden",
                ".index");
        Supplier<String> name = () -> names.get(random.nextInt(names.size()));
        String codes = "ooooocdyhhmmmmm";
        int reads = 0;
        for (int i = 0; i < 20_000; i++) {
            char code = codes.charAt(random.nextInt(codes.length()));
            FileOperation operation = new FileOperation.Encoded(
                            code, code == 'd' ? 0755 : random.nextInt(3), code == 'c' ? 0644 : 0)
                    .decode();
            boolean isOnTarget = code == 'o' || code == 'h';
            String path = isOnTarget ? SafeNames.child(name.get(), name.get()) : name.get();
            FileReply reply = calls.call(FileCall.of(operation, FileCall.Target.ofPath(path.replaceFirst("/$", ""), 0))
                    .named(isOnTarget ? "" : name.get())
                    .to(name.get(), name.get())
                    .with(UTF_8.encode("main.c")));
            if (reply.failed() || (code != 'o' && code != 'c')) continue;
            FileCall.Target handle = FileCall.Target.ofHandle(reply.result());
            assertThat(UTF_8.decode(calls.call(FileCall.of(new FileOperation.Read(0, 100), handle))
                                    .data())
                            .toString())
                    .doesNotContain(SECRET);
            assertThat(calls.call(FileCall.of(new FileOperation.Close(), handle))
                            .errno())
                    .isZero();
            reads++;
        }
        assertThat(reads).isGreaterThan(200);
    }
}
