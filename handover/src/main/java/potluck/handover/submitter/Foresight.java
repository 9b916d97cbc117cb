package potluck.handover.submitter;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import potluck.coordinator.HandOverDesk;
import potluck.coordinator.software.LinkFollower;
import potluck.coordinator.software.SoftwareFinder;
import potluck.core.Failure;
import potluck.core.Text;
import potluck.core.workspace.Access;
import potluck.core.workspace.Names;
import potluck.core.workspace.Permission;
import potluck.core.workspace.Places;
import potluck.core.workspace.Question;
import potluck.core.workspace.Rules;
import potluck.core.workspace.Subject;
import potluck.core.workspace.Verdict;
import potluck.mpi.Program;
import potluck.platform.RawPaths;
import potluck.platform.host.Commands;
import potluck.platform.host.SystemFiles;
import potluck.platform.settings.Answers;
import potluck.protocol.spec.JobSpec;
import potluck.share.serving.Asker;

/** Settles at submission what a job's ranks might otherwise ask at night, when nobody can answer. */
final class Foresight {
    private static final Pattern WORD_BREAK = Pattern.compile("[\\s;&|()<>'\"`=,:]+");
    private static final int MOST_WORDS = 2000;
    // Programs look for all manner of things beneath these. With them in the snapshot, the path that is missed tells
    // what was wanted.
    private static final List<String> SEARCHED_IN_HOME =
            List.of(".cache", ".config", ".local/bin", ".local/lib", ".local/share", ".local/state");

    private final JobSpec spec;
    private final String taker;
    private final Handing.User user;
    private final Answers remembered;
    private final Path directory;
    private JobReach reach;

    Foresight(JobSpec spec, HandOverDesk.Reach found, String taker, Path answersFile, Handing.User user) {
        this.spec = spec;
        this.taker = taker;
        this.user = user;
        directory = spec.origin().directory();
        Path home = SoftwareFinder.homeOf(spec.origin().environment());
        remembered = new Answers(answersFile, RawPaths.text(home));
        Stream<Path> searched = Stream.of(
                        SEARCHED_IN_HOME.stream().map(home::resolve),
                        Commands.places("", spec.origin().environment().getOrDefault("PATH", "")),
                        Stream.of("/var", "/var/run", "/var/lib", "/var/cache", Places.VAR_TEMP)
                                .map(Path::of))
                .flatMap(paths -> paths)
                .filter(Files::isDirectory);
        Stream<String> ways = searched.flatMap(
                        path -> Stream.concat(LinkFollower.linksTo(path).stream(), Stream.of(RawPaths.real(path))))
                .map(RawPaths::text);
        reach = new JobReach(
                RawPaths.text(directory),
                RawPaths.text(home),
                found.permissions(),
                found.software(),
                Stream.concat(found.links().stream(), ways).toList());
    }

    /** It may ask the user, and fails if there is no answer. */
    JobReach settle() throws IOException {
        if (!spec.files().isLive() && Question.mayBeAllowed(reach.directory(), reach.home())) settleDirectory();
        for (Path path : mentioned()) ask(Access.READ, path, "the script names ");
        for (String pattern : Stream.of(spec.streams().output(), spec.streams().error())
                .filter(Objects::nonNull)
                .toList()) {
            if (!pattern.equals("/dev/null"))
                ask(Access.WRITE, RawPaths.real(RawPaths.resolve(directory, pattern)), "the job's output goes to ");
        }
        String input = spec.streams().input();
        if (input != null && !input.equals("/dev/null") && !input.contains("%"))
            reach = reach.with(new Permission(
                    Permission.Kind.NAMED, RawPaths.text(RawPaths.real(RawPaths.resolve(directory, input)))));
        JobSpec.Script script = spec.task().script();
        if (script != null && script.inPlace() != null)
            reach = reach.with(
                    new Permission(Permission.Kind.SOFTWARE, RawPaths.text(RawPaths.real(script.inPlace()))));
        for (Path place : reach.pathsOf(Permission.Kind.LIVE, Permission.Kind.DIRECTORY, Permission.Kind.WRITE)) {
            if (SoftwareFinder.isOfSystem(place) || place.startsWith("/dev"))
                throw Failure.cannot(
                                "cannot hand the job to " + taker,
                                "it would write in " + place + ", which another node has only as part of a system",
                                "work in a directory in your home")
                        .exception();
        }
        return reach;
    }

    /** If it holds nothing private, the job may read all that it or the jobs before it will make there. */
    private void settleDirectory() throws IOException {
        Optional<Path> kept = SystemFiles.list(directory).stream()
                .filter(entry -> !Names.isHidden(RawPaths.text(entry.getFileName()))
                        && decide(Access.READ, entry) == Verdict.ASK)
                .findFirst();
        if (kept.isPresent()) ask(Access.READ, kept.get(), "the job may want to read ");
        else if (decide(Access.READ, directory) == Verdict.ASK)
            reach = reach.with(new Permission(Permission.Kind.READ, reach.directory()));
    }

    private List<Path> mentioned() {
        JobSpec.Script script = spec.task().script();
        String text = script == null
                ? ""
                : script.text()
                        .replaceAll("(?m)^\\s*#.*", "")
                        .replaceAll("~(?=/)|\"?\\$(HOME\\b|\\{HOME})\"?", Matcher.quoteReplacement(reach.home()));
        return WORD_BREAK
                .splitAsStream(text)
                .filter(word -> word.matches("(/|\\.\\./).+"))
                .distinct()
                .limit(MOST_WORDS)
                .flatMap(word -> Program.resolve(directory, word).stream())
                .filter(Files::exists)
                .map(RawPaths::real)
                .filter(path -> !SoftwareFinder.isOfSystem(path)
                        && !reach.software().showsAsOwn(path)
                        && Question.mayBeAllowed(RawPaths.text(path), reach.home()))
                .toList();
    }

    private Verdict decide(Access access, Path path) {
        return Rules.decide(reach.rules(), access, subjectOf(path));
    }

    private static Subject subjectOf(Path path) {
        return Files.exists(path) ? Subject.at(RawPaths.text(path)) : Subject.missing(RawPaths.text(path));
    }

    private void ask(Access access, Path path, String why) throws IOException {
        if (decide(access, path) != Verdict.ASK) return;
        Permission offer = Question.about(reach.rules(), access, subjectOf(path), Files.isDirectory(path))
                .offer();
        String wish = why + Places.shown(RawPaths.text(path), reach.home())
                + ", and nobody can ask you once the job is on " + taker;
        if (offer == null)
            throw Failure.cannot("cannot hand the job to " + taker, wish, "put that in a directory of its own")
                    .exception();
        boolean writes = offer.kind() == Permission.Kind.WRITE;
        Asker.Answer answer = user.ask(Text.printable("potluck: " + wish + ". Let the pool's nodes "
                + (writes ? "read and change " : "read ") + Places.shown(offer.path(), reach.home())
                + (Files.isDirectory(RawPaths.of(offer.path())) ? ", less its hidden files" : "")
                + "? [once/always/no]"));
        String word = Text.shellWord(offer.path());
        if (answer == Asker.Answer.NONE || (writes && answer == Asker.Answer.NO))
            throw Failure.cannot(
                            "cannot hand the job to " + taker,
                            wish,
                            "run `potluck allow " + (writes ? "--write " : "") + word
                                    + "`, and then the job again\nor allow it for one job, with "
                                    + (writes ? "--writable " : "--input ") + word)
                    .exception();
        if (answer == Asker.Answer.ALWAYS) remembered.put(offer);
        reach = reach.with(answer == Asker.Answer.NO ? new Permission(Permission.Kind.DECLINED, offer.path()) : offer);
    }
}
