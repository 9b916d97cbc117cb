package potluck.share;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.core.workspace.Permission;
import potluck.core.workspace.Question;
import potluck.platform.lasting.LastingMap;
import potluck.platform.lasting.LastingProcess;
import potluck.platform.settings.Answers;
import potluck.protocol.FrameStream;
import potluck.protocol.files.FileCall;
import potluck.protocol.files.FileService;
import potluck.share.content.ResultPlaces;
import potluck.share.serving.Asker;
import potluck.share.serving.JobRights;
import potluck.share.serving.ServedFiles;

/** A submitter's files as one job's workers get them, and a user who answers as the test says. */
final class TestFiles implements Asker {
    final Path directory;
    final JobRights rights;
    final ServedFiles files;
    final List<String> warnings = new CopyOnWriteArrayList<>();
    /** Each as its verb and its path in the job's directory. */
    final List<String> questions = new CopyOnWriteArrayList<>();

    final List<Failure> stops = new CopyOnWriteArrayList<>();
    final Path replaced;
    volatile Answer answer = Answer.NONE;

    /** The user's home is the directory above the job's, and the job's record is in {@code state}. */
    TestFiles(Path directory, Path state, List<Permission> permissions) throws IOException {
        this.directory = directory;
        replaced = state.resolve("replaced");
        String home = String.valueOf(directory.getParent());
        JobId job = new JobId("0a1b2c3d");
        rights = new JobRights(
                job, home, List.of(state), new Answers(state.resolve("allowed.txt"), home), LastingMap.none());
        rights.add(List.of(new Permission(Permission.Kind.DIRECTORY, directory.toString())), Map.of());
        rights.add(permissions, Map.of());
        files = new ServedFiles(rights, new ResultPlaces(job, 1, directory, replaced), true, LastingMap.none());
    }

    static TestFiles live(Path directory, String... inputs) throws IOException {
        return new TestFiles(
                directory,
                directory.resolveSibling("state"),
                Stream.concat(
                                Stream.of(new Permission(Permission.Kind.LIVE, directory.toString())),
                                Stream.of(inputs)
                                        .map(input -> new Permission(
                                                Permission.Kind.INPUT,
                                                directory.resolve(input).toString())))
                        .toList());
    }

    void serve(FrameStream worker, TestMounts mounts) throws IOException {
        serve(worker, TestMounts.NATIVE, mounts);
    }

    void serve(FrameStream worker, Path program, TestMounts mounts) throws IOException {
        files.serve(
                worker,
                "birch",
                Map.of(),
                this,
                new LastingProcess.Place(program, mounts.newPlace().socket(), 0),
                false,
                mounts.scheduler);
    }

    /** The paths of its calls begin in the job's directory. */
    FileService workerOn(TestMounts mounts) throws IOException {
        FileService whole =
                FileService.over(mounts.connect(frames -> serve(frames, mounts)).frames());
        UnaryOperator<String> fromRoot = path -> directory.toString().substring(1) + (path.isEmpty() ? "" : "/" + path);
        return call -> whole.call(
                call.target().handle() >= 0 && call.otherName().isEmpty()
                        ? call
                        : call.at(
                                        new FileCall.Target(
                                                call.target().handle(),
                                                fromRoot.apply(call.target().path()),
                                                call.target().id()),
                                        call.name())
                                .to(fromRoot.apply(call.otherPath()), call.otherName()));
    }

    @Override
    public Answer ask(Question question, long thread) {
        questions.add(question.verb() + " " + directory.relativize(Path.of(question.path())));
        return answer;
    }

    @Override
    public void warn(String line) {
        warnings.add(line);
    }

    @Override
    public void stop(Failure failure) {
        stops.add(failure);
    }
}
