package potluck.coordinator.image;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.core.Text;
import potluck.core.workspace.Access;
import potluck.core.workspace.Permission;
import potluck.core.workspace.Question;
import potluck.node.process.Enclosure;
import potluck.platform.RawPaths;
import potluck.platform.Resources;
import potluck.protocol.process.ProcessSpec;
import potluck.share.serving.Asker;
import potluck.share.serving.ServedFiles;

/** A sandbox with an image and the user's files, and this side of its mounts. Its terminal is not potluck's, so nobody is asked a question. */
public final class Enclosed implements Closeable {
    private final Resources resources = new Resources();
    private final AtomicReference<@Nullable Failure> failure = new AtomicReference<>();
    private final Consumer<String> warn;
    private final Predicate<Path> isCode;
    private @Nullable Enclosure enclosure;
    private @Nullable ServedFiles files;

    /** It may read a file that {@code isCode}, even if nothing has given that. */
    Enclosed(Predicate<Path> isCode, Consumer<String> warn) {
        this.isCode = isCode;
        this.warn = warn;
    }

    Resources resources() {
        return resources;
    }

    void fail(Failure cause) {
        failure.compareAndSet(null, cause);
    }

    void use(Enclosure opened, ServedFiles served) {
        enclosure = resources.add(opened);
        files = served;
    }

    Asker asker() {
        Set<String> warned = ConcurrentHashMap.newKeySet();
        return new Asker() {
            @Override
            public Answer ask(Question question, long thread) {
                if (question.access() == Access.READ && isCode.test(RawPaths.of(question.path())))
                    return Answer.AS_SOFTWARE;
                Permission offer = question.offer();
                if (warned.add(offer == null ? "" : offer.path()))
                    warn.accept("the sandbox may not " + question.verb() + " " + question.path()
                            + (offer == null
                                    ? ""
                                    : "; to let it and your jobs, run: potluck allow "
                                            + (offer.kind() == Permission.Kind.WRITE ? "--write " : "")
                                            + Text.shellWord(offer.path())));
                return Answer.NONE;
            }

            @Override
            public void warn(String line) {
                warn.accept(line);
            }

            @Override
            public void stop(Failure cause) {
                fail(cause);
            }
        };
    }

    /** Its processes see it as {@link Sandbox#JOB_DIRECTORY}. */
    public Path directory() {
        return Objects.requireNonNull(enclosure).directory();
    }

    public ProcessSpec wrap(ProcessSpec inner, boolean keepsTerminal) throws IOException {
        return Objects.requireNonNull(enclosure).wrap(inner, keepsTerminal);
    }

    /** Its processes have ended. Fails if they may have lacked something that they would have had, or their files are not safe. */
    public void finish() {
        resources.close();
        ServedFiles served = Objects.requireNonNull(files);
        served.finish().forEach(warn);
        served.shortfall().ifPresent(this::fail);
        Failure first = failure.get();
        if (first != null) throw first.exception();
    }

    @Override
    public void close() {
        resources.close();
    }
}
