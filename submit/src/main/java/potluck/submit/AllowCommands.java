package potluck.submit;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import potluck.core.Failure;
import potluck.core.Table;
import potluck.core.workspace.Permission;
import potluck.core.workspace.Places;
import potluck.core.workspace.Question;
import potluck.platform.RawPaths;
import potluck.platform.settings.Answers;

/** The commands that say what ranks on other nodes may do with this user's files. They need no agent. */
final class AllowCommands {
    private AllowCommands() {}

    private abstract static class Answering extends Subcommand {
        final String userHome = RawPaths.text(
                RawPaths.real(Path.of(home.environment().getOrDefault("HOME", System.getProperty("user.home")))
                        .toAbsolutePath()));

        Answers answers() {
            if (!home.hasPool()) throw home.whyNoAgent().exception();
            return new Answers(home.answersFile(), userHome);
        }

        static String real(String word) {
            return RawPaths.text(RawPaths.real(Path.of(word).toAbsolutePath()));
        }

        int remember(Permission.Kind kind, List<String> words, String meaning) throws IOException {
            Answers answers = answers();
            for (String word : words) check(kind, word);
            for (String word : words) {
                answers.put(new Permission(kind, real(word)));
                tell("Ranks on this pool's other nodes " + meaning.formatted(Places.shown(real(word), userHome)) + ".");
            }
            return 0;
        }

        private void check(Permission.Kind kind, String word) {
            String path = real(word);
            String problem = "cannot " + (kind == Permission.Kind.DENIED ? "deny " : "allow ") + word;
            if (word.isEmpty())
                throw Failure.usage(problem, "the path is empty", "write . for the current directory")
                        .exception();
            if (kind != Permission.Kind.DENIED && !Question.mayBeAllowed(path, userHome))
                throw Failure.usage(problem, Answers.whyNot(path, userHome), "name a file or a directory in it")
                        .exception();
            // A job may be about to make it.
            if (kind != Permission.Kind.WRITE && Files.notExists(RawPaths.of(path)))
                throw Failure.usage(problem, "there is no " + path, "check the path")
                        .exception();
        }
    }

    @Command(
            name = "allow",
            description = "Let ranks on other nodes read a file or a directory, in all your jobs in this pool.",
            footerHeading = "%nExample:%n",
            footer = {"  potluck allow ~/data", "  potluck allow --write ~/results", "  potluck allow --list"})
    static final class Allow extends Answering {
        private record Listed(String access, String path) {}

        @Option(names = "--write", description = "Let them change it too.")
        boolean write;

        @Option(names = "--list", description = "Show what is allowed and denied.")
        boolean list;

        @Option(names = "--json", description = "With --list, print JSON.")
        boolean json;

        @Option(names = "--forget", description = "Remove what was said of each PATH, so that a job asks again.")
        boolean forget;

        @Parameters(paramLabel = "PATH", description = "A directory is allowed without its hidden files.")
        List<String> paths = new ArrayList<>();

        @Override
        public Integer call() throws IOException {
            if (list == !paths.isEmpty()
                    || (json && !list)
                    || Stream.of(write, list, forget).filter(given -> given).count() > 1)
                throw Failure.usage(
                                "wrong usage of `potluck allow`",
                                "it takes a PATH, perhaps after --write or --forget, or else --list",
                                "see `potluck allow --help`")
                        .exception();
            if (list) return list();
            if (forget) return forget();
            return write
                    ? remember(Permission.Kind.WRITE, paths, "may now read and change %s, less any hidden files in it")
                    : remember(Permission.Kind.READ, paths, "may now read %s, less any hidden files in it");
        }

        private int list() {
            List<Listed> all = answers().read().stream()
                    .map(permission -> new Listed(Answers.wordFor(permission.kind()), permission.path()))
                    .toList();
            if (json) return printJson(all);
            Table table = new Table("ACCESS", "PATH");
            all.forEach(each -> table.row(each.access(), each.path()));
            System.out.print(table.text());
            tell("You can also edit " + answers().file() + ".");
            return 0;
        }

        private int forget() throws IOException {
            for (String word : paths) {
                if (!answers().forget(real(word)))
                    throw Failure.cannot(
                                    "cannot forget " + word,
                                    "nothing is remembered about " + real(word),
                                    "see `potluck allow --list`")
                            .exception();
                tell("Forgot what was said of " + Places.shown(real(word), userHome) + ".");
            }
            return 0;
        }
    }

    @Command(
            name = "deny",
            description = "Keep a file or a directory from ranks on other nodes, and ask no more about it.",
            footerHeading = "%nExample:%n",
            footer = "  potluck deny ~/data/patients")
    static final class Deny extends Answering {
        @Parameters(paramLabel = "PATH", arity = "1..*", description = "It may lie in a directory that is allowed.")
        List<String> paths = new ArrayList<>();

        @Override
        public Integer call() throws IOException {
            return remember(Permission.Kind.DENIED, paths, "are now refused %s, unless a job's command names it");
        }
    }
}
