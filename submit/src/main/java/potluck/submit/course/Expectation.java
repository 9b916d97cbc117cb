package potluck.submit.course;

import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;
import potluck.core.Text;

/** What a case must print. Blank lines, and how much space stands between words, do not count. */
final class Expectation {
    private static final int MOST_QUOTED = 100;
    // Fortran writes D for E.
    private static final Pattern NUMBER =
            Pattern.compile("(?<![\\w.])[-+]?(\\d{1,400}(\\.\\d{0,400})?|\\.\\d{1,400})([eEdD][-+]?\\d{1,3})?(?!\\d)");

    /** {@code words} is the text with a mark for each number. */
    private record Line(String text, String words, List<String> numbers) {
        static Line of(String text) {
            return new Line(
                    text,
                    NUMBER.matcher(text).replaceAll("\n"),
                    NUMBER.matcher(text).results().map(MatchResult::group).toList());
        }

        BigDecimal[] values() {
            return numbers.stream()
                    .map(number -> new BigDecimal(number.replaceAll("[dD]", "e")))
                    .toArray(BigDecimal[]::new);
        }
    }

    private final BigDecimal tolerance;
    private final BigDecimal relativeTolerance;
    private final @Nullable Pattern ignored;
    private final boolean anyOrder;
    private final List<Line> expected;

    Expectation(
            String text,
            BigDecimal tolerance,
            BigDecimal relativeTolerance,
            @Nullable Pattern ignored,
            boolean anyOrder) {
        this.tolerance = tolerance;
        this.relativeTolerance = relativeTolerance;
        this.ignored = ignored;
        this.anyOrder = anyOrder;
        expected = linesOf(text);
    }

    private List<Line> linesOf(String text) {
        Stream<Line> lines = text.lines()
                .filter(line -> !line.isBlank()
                        && (ignored == null || !ignored.matcher(line).find()))
                .map(line -> Line.of(StringUtils.normalizeSpace(line)));
        return (anyOrder
                        ? lines.sorted(Comparator.comparing(Line::words).thenComparing(Line::values, Arrays::compare))
                        : lines)
                .toList();
    }

    /** Empty if {@code output} is right. It never quotes what was expected, since students read it. */
    Optional<String> faultIn(String output) {
        List<Line> lines = linesOf(output);
        if (lines.size() != expected.size())
            return Optional.of("it has " + Text.count(lines.size(), "line") + ", and should have " + expected.size());
        return IntStream.range(0, lines.size())
                .filter(i -> !fits(lines.get(i), expected.get(i)))
                .mapToObj(i -> "this line is not as expected: "
                        + StringUtils.abbreviate(lines.get(i).text(), MOST_QUOTED))
                .findFirst();
    }

    /** A number that is expected without a point or an exponent is a count, and must be exact. */
    private boolean fits(Line line, Line wanted) {
        if (!line.words().equals(wanted.words())) return false;
        BigDecimal[] values = line.values();
        BigDecimal[] right = wanted.values();
        return IntStream.range(0, right.length).allMatch(i -> {
            BigDecimal room = wanted.numbers().get(i).matches("[-+]?\\d+\\.?")
                    ? BigDecimal.ZERO
                    : tolerance.max(relativeTolerance.multiply(right[i].abs()));
            return values[i].subtract(right[i]).abs().compareTo(room) <= 0;
        });
    }
}
