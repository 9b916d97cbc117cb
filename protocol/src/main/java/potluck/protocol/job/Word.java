package potluck.protocol.job;

import java.util.ArrayList;
import java.util.List;

/**
 * An argument or value that may name the job's directory, which only the node that runs it knows. That node puts the
 * directory's path between the pieces.
 */
public record Word(List<String> pieces) {
    public Word {
        if (pieces.isEmpty() || pieces.stream().anyMatch(piece -> piece.indexOf('\0') >= 0))
            throw new IllegalArgumentException("not a word");
    }

    public static Word of(String text) {
        return new Word(List.of(text));
    }

    public static List<Word> all(List<String> texts) {
        return texts.stream().map(Word::of).toList();
    }

    /** A path under the job's directory. */
    public static Word inJob(String path) {
        return new Word(List.of("", "/" + path));
    }

    public Word then(Word next) {
        List<String> joined = new ArrayList<>(pieces);
        joined.add(joined.remove(joined.size() - 1) + next.pieces.get(0));
        joined.addAll(next.pieces.subList(1, next.pieces.size()));
        return new Word(joined);
    }

    /** With colons between, as in a search path. */
    public static Word list(List<Word> words) {
        return words.stream()
                .reduce((before, next) -> before.then(of(":")).then(next))
                .orElse(of(""));
    }

    public String at(String jobDirectory) {
        return String.join(jobDirectory, pieces);
    }
}
