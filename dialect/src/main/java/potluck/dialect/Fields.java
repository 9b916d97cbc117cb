package potluck.dialect;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import potluck.core.Text;
import potluck.platform.settings.Spelling;

/** The fields of one kind of row, by the three kinds of name that Slurm's formats use. A format that names another throws {@link BadOption}. */
final class Fields<T> {
    private static final Pattern LETTER = Pattern.compile("(?s)%(#?)(\\.?)(\\d{0,4})([^%]?)([^%]*)");
    private static final Pattern WORD = Pattern.compile("(?s)([^:]*)(?::(\\.?)(\\d{0,4})(.*))?");
    private static final Pattern ACCOUNTED = Pattern.compile("(?s)([^%]*)(?:%(-?\\d{1,4}))?");
    private static final Pattern IN_BRACES = Pattern.compile("\\{(\\w+)}");
    private static final int WORD_WIDTH = 20;
    private static final int MAX_TYPING_ERRORS = 2;
    // Numbers, ids and spans are larger if they are longer.
    private static final Comparator<String> NATURAL = Comparator.comparingInt(
                    (String value) -> value.matches("[-\\d:_]+") ? value.length() : Integer.MAX_VALUE)
            .thenComparing(Comparator.naturalOrder());

    /** {@code width} is that of {@code sacct}, and is negative for one that stands at the left. */
    record Field<T>(String header, int width, Function<T, ?> value) {
        String of(T row) {
            return Text.printable(String.valueOf(value.apply(row)));
        }
    }

    private final Map<String, Field<T>> byLetter = new HashMap<>();
    private final Map<String, Field<T>> byWord = new TreeMap<>();
    private final Map<String, Field<T>> accounted = new TreeMap<>();

    /** {@code listed} is as in {@code j name NAME}, with - for no letter or word, and {@code inAccounts} as in {@code JobName 10}. Either may be empty. */
    Fields<T> with(String listed, String inAccounts, Function<T, ?> value) {
        if (!listed.isEmpty()) {
            String[] parts = listed.split(" ", 3);
            Field<T> field = new Field<>(parts[2], 0, value);
            if (!parts[0].equals("-")) byLetter.put(parts[0], field);
            if (!parts[1].equals("-")) byWord.put(parts[1], field);
        }
        if (!inAccounts.isEmpty()) {
            String[] parts = inAccounts.split(" ", 2);
            accounted.put(parts[0].toLowerCase(Locale.ROOT), new Field<>(parts[0], Integer.parseInt(parts[1]), value));
        }
        return this;
    }

    private static BadOption unknown(String name, String remedy) {
        return BadOption.wrong("Invalid field requested: \"" + name + "\"", remedy);
    }

    Field<T> ofLetter(String letter) {
        Field<T> field = byLetter.get(letter);
        if (field != null) return field;
        throw unknown("%" + letter, "a pool has %" + String.join(" %", new TreeMap<>(byLetter).keySet()));
    }

    /** The beginning of a name will do. */
    private static <T> Field<T> find(String name, Map<String, Field<T>> fields) {
        String wanted = name.strip().toLowerCase(Locale.ROOT);
        return fields.entrySet().stream()
                .filter(each -> !wanted.matches("|all") && each.getKey().startsWith(wanted))
                .map(Map.Entry::getValue)
                .findFirst()
                .orElseThrow(() -> unknown(name, hint(wanted, fields.keySet())));
    }

    private static String hint(String wanted, Set<String> names) {
        String nearest = Spelling.nearest(wanted, names);
        return Spelling.distance(wanted, nearest) <= MAX_TYPING_ERRORS
                ? "did you mean " + nearest + "?"
                : "a pool has " + String.join(", ", names);
    }

    /** As in {@code %.18i %j}. */
    Listing<T> ofLetters(String format) {
        if (format.equals("%all")) throw unknown(format, "name the fields that you need");
        List<Listing.Column<T>> columns = new ArrayList<>();
        for (Matcher sign = LETTER.matcher(format); sign.find(); ) {
            int width = sign.group(1).isEmpty() ? Integer.parseInt("0" + sign.group(3)) : Listing.WIDEST;
            columns.add(new Listing.Column<>(
                    ofLetter(sign.group(4)), width, !sign.group(2).isEmpty(), sign.group(5)));
        }
        return new Listing<>(format.replaceFirst("(?s)%.*", ""), columns);
    }

    /** As in {@code jobid:.8,name}. */
    Listing<T> ofWords(String format) {
        List<Listing.Column<T>> columns = new ArrayList<>();
        for (String item : format.split(",", -1)) {
            Matcher word = WORD.matcher(item);
            if (!word.matches()) throw unknown(item, "write it as NAME or NAME:WIDTH");
            columns.add(
                    word.group(3) == null
                            ? new Listing.Column<>(find(item, byWord), WORD_WIDTH, false, "")
                            : new Listing.Column<>(
                                    find(word.group(1), byWord),
                                    Integer.parseInt("0" + word.group(3)),
                                    !word.group(2).isEmpty(),
                                    word.group(4)));
        }
        return new Listing<>("", columns);
    }

    /** As in {@code JobID,JobName%30}. */
    Listing<T> ofAccounts(List<String> items) {
        List<Listing.Column<T>> columns = new ArrayList<>();
        for (String item : items) {
            Matcher word = ACCOUNTED.matcher(item);
            if (!word.matches()) throw unknown(item, "write it as NAME or NAME%WIDTH");
            Field<T> field = find(word.group(1), accounted);
            int width = word.group(2) == null ? field.width() : Integer.parseInt(word.group(2));
            columns.add(new Listing.Column<>(field, Math.abs(width), width > 0, " "));
        }
        return new Listing<>("", columns);
    }

    List<String> namesInAccounts() {
        return accounted.values().stream().map(Field::header).toList();
    }

    /** Puts a field's value in place of each word in braces. */
    String fill(String template, T row) {
        return IN_BRACES
                .matcher(template)
                .replaceAll(word ->
                        Matcher.quoteReplacement(find(word.group(1), byWord).of(row)));
    }

    /** As in {@code t,-i}. */
    Comparator<T> order(List<String> letters) {
        Comparator<T> order = Comparator.comparingInt(unused -> 0);
        for (String letter : letters) {
            Field<T> field = ofLetter(letter.replaceFirst("^[-+]", ""));
            order = order.thenComparing(field::of, letter.startsWith("-") ? NATURAL.reversed() : NATURAL);
        }
        return order;
    }
}
