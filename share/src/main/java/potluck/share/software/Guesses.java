package potluck.share.software;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import potluck.share.content.Content;

/** What ranks may want next, the likeliest first. A wrong guess costs only time on the link. */
final class Guesses {
    private static final int MOST_PIECES = 4096;
    // A larger directory is a whole system's, and its files have little to do with each other.
    private static final int MOST_SIBLINGS = 400;
    private static final int PIECES_OF_SMALL_FILE = 48;
    private static final int MOST_PIECES_OF_FILE = 256;
    private static final int PIECES_NEARBY = 3;
    private static final int MOST_LINKS = 4;
    private static final String PYTHON_CACHE = "__pycache__";
    private static final Pattern LIBRARY = Pattern.compile("\\x00(lib[-+\\w.]{1,60}\\.so[.\\d]{0,20})(?=\\x00)");

    private final Deque<Piece> pieces = new ArrayDeque<>();
    // The rest of the files that ranks have read in. Their hashes cost little, and their bytes are not fetched.
    private final Deque<Piece> unlikely = new ArrayDeque<>();
    private final Deque<SoftwareEntry> directories = new ArrayDeque<>();
    // Those whose files have been guessed at, and the pieces that have been searched for names.
    private final Set<Object> used = new HashSet<>();
    private final Set<SoftwareEntry> withLibraries = new LinkedHashSet<>();

    Deque<Piece> pieces() {
        return pieces;
    }

    /** Those whose hashes may be wanted. */
    Stream<Piece> unhashed() {
        unlikely.removeIf(piece -> piece.hash() != null);
        return Stream.concat(pieces.stream(), unlikely.stream())
                .filter(piece -> piece.hash() == null)
                .distinct();
    }

    /** The submitter no longer has that piece. */
    void drop(Piece piece) {
        pieces.removeIf(piece::equals);
        unlikely.removeIf(piece::equals);
    }

    Deque<SoftwareEntry> directories() {
        return directories;
    }

    private static int countOf(SoftwareEntry file) {
        return (int) Math.min(Integer.MAX_VALUE, (file.status.size() + Content.PIECE_BYTES - 1) / Content.PIECE_BYTES);
    }

    /** The loader reads both ends of a large library. */
    private static Stream<Piece> likelyPartsOf(SoftwareEntry file) {
        int count = file.status.isFile() ? countOf(file) : 0;
        IntStream parts = IntStream.concat(
                        IntStream.of(0, count - 1, count - 2, 1),
                        IntStream.range(0, count <= PIECES_OF_SMALL_FILE ? count : 0))
                .filter(index -> index >= 0 && index < count)
                .distinct();
        return parts.mapToObj(index -> new Piece(file, index));
    }

    private void first(Stream<Piece> likely) {
        List<Piece> some = likely.limit(MOST_PIECES).toList();
        for (int i = some.size() - 1; i >= 0; i--) pieces.push(some.get(i));
        while (pieces.size() > MOST_PIECES) pieces.removeLast();
    }

    /** Python loads much of a package that it imports, but not its tests. */
    void listed(SoftwareEntry directory, List<SoftwareEntry> children) {
        if (directory.name.equals(PYTHON_CACHE) && !used.contains(directory) && directory.isGuessed)
            children.stream()
                    .flatMap(Guesses::likelyPartsOf)
                    .limit(MOST_PIECES - pieces.size())
                    .forEach(pieces::add);
        if (directory.child("__init__.py") == null) return;
        for (SoftwareEntry child : children) {
            if (!child.status.isDirectory() || child.name.matches("_?test(s|ing)?")) continue;
            child.isGuessed = true;
            directories.add(child);
        }
    }

    private static String endingOf(SoftwareEntry file) {
        return file.name.contains(".so.") ? ".so" : file.name.substring(Math.max(0, file.name.lastIndexOf('.')));
    }

    /** A rank has to wait for that piece. */
    void missed(Piece piece) {
        SoftwareEntry file = piece.file();
        SoftwareEntry directory = Objects.requireNonNull(file.parent);
        List<SoftwareEntry> siblings = Objects.requireNonNull(directory.children);
        String ending = endingOf(file);
        if (ending.matches("\\.(so|py|pyc|pm)") && siblings.size() <= MOST_SIBLINGS && used.add(directory))
            first(siblings.stream()
                    .filter(other -> endingOf(other).equals(ending) && countOf(other) <= 2)
                    .flatMap(Guesses::likelyPartsOf));
        boolean isFirst = used.add(file);
        first(Stream.concat(
                IntStream.rangeClosed(piece.index() + 1, Math.min(piece.index() + PIECES_NEARBY, countOf(file) - 1))
                        .mapToObj(index -> new Piece(file, index)),
                isFirst ? likelyPartsOf(file) : Stream.of()));
        if (isFirst)
            IntStream.range(0, Math.min(countOf(file), MOST_PIECES_OF_FILE))
                    .mapToObj(index -> new Piece(file, index))
                    .forEach(unlikely::push);
        while (unlikely.size() > MOST_PIECES) unlikely.removeLast();
    }

    /** Whether those bytes may name the libraries that their file needs, and have not been searched yet. */
    boolean wants(Piece piece) {
        SoftwareEntry file = piece.file();
        boolean isProgram = file.name.contains(".so") || (file.status.mode() & 0111) != 0;
        return isProgram && used.add(piece);
    }

    void search(Piece piece, ByteBuffer bytes) {
        if (piece.file().name.contains(".so")) withLibraries.add(Objects.requireNonNull(piece.file().parent));
        String text = new String(bytes.array(), bytes.arrayOffset() + bytes.position(), bytes.remaining(), ISO_8859_1);
        Matcher name = LIBRARY.matcher(text);
        first(IntStream.iterate(text.indexOf("\0lib"), at -> at >= 0, at -> text.indexOf("\0lib", at + 1))
                .filter(at -> name.region(at, text.length()).lookingAt())
                .mapToObj(at -> name.group(1))
                .flatMap(this::library)
                .filter(used::add)
                .flatMap(Guesses::likelyPartsOf));
    }

    private Stream<SoftwareEntry> library(String name) {
        return withLibraries.stream()
                .flatMap(directory -> {
                    SoftwareEntry found = directory.child(name);
                    for (int links = 0; found != null && found.status.isLink() && links < MOST_LINKS; links++)
                        found = directory.child(found.extra);
                    return Stream.ofNullable(found);
                })
                .limit(1);
    }
}
