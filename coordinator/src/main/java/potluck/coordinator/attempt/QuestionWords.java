package potluck.coordinator.attempt;

import java.nio.file.Files;
import java.util.Objects;
import potluck.core.Failure;
import potluck.core.Text;
import potluck.core.workspace.Permission;
import potluck.core.workspace.Places;
import potluck.core.workspace.Question;
import potluck.core.workspace.Subject;
import potluck.platform.RawPaths;

/** How a question is put to the user. {@code who} is the rank and its node. */
record QuestionWords(Question question, String who, String home) {
    private String wish() {
        return who + " wants to " + question.verb() + " " + Places.shown(question.path(), home);
    }

    private static String pathOf(Permission offer) {
        return Subject.at(offer.path()).realPath();
    }

    String prompt() {
        Permission offer = Objects.requireNonNull(question.offer());
        String right = offer.kind() == Permission.Kind.WRITE ? "read and change " : "read ";
        String what = Places.shown(pathOf(offer), home)
                + (Files.isRegularFile(RawPaths.of(pathOf(offer))) || isMissingFile(offer)
                        ? ""
                        : ", less its hidden files");
        return Text.printable("potluck: " + wish() + ". Let the pool's nodes " + right + what + "? [once/always/no]");
    }

    private boolean isMissingFile(Permission offer) {
        return pathOf(offer).equals(question.path()) && Files.notExists(RawPaths.of(question.path()));
    }

    Failure failure(boolean wasAsked) {
        Permission offer = question.offer();
        if (offer == null)
            return Failure.cannot(
                    wish(),
                    "other people's machines are never given your whole home directory, nor one above it",
                    "put what the job needs in a directory of its own, and have the program look there");
        boolean writes = offer.kind() == Permission.Kind.WRITE;
        String path = Text.shellWord(pathOf(offer));
        return Failure.cannot(
                wish(),
                "you have not let other people's machines do that, and "
                        + (wasAsked ? "the question got no answer" : "there is no terminal to ask on"),
                "run `potluck allow " + (writes ? "--write " : "") + path
                        + "`, and then the job again\nor allow it for one job, with "
                        + (writes ? "--writable " : "--input ") + path);
    }
}
