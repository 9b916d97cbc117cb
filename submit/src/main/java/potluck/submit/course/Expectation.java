package potluck.submit.course;

import java.math.BigDecimal;
import java.util.ArrayList;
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
    private static final int MOST_REORDERED = 2000;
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
        List<Integer> misfits = IntStream.range(0, lines.size())
                .filter(i -> !fits(lines.get(i), expected.get(i)))
                .boxed()
                .toList();
        // Numbers that differ within the tolerance may have sorted the lines in another way.
        List<Line> unmatched = new ArrayList<>(
                anyOrder && misfits.size() <= MOST_REORDERED
                        ? misfits.stream().map(expected::get).toList()
                        : List.of());
        for (int misfit : misfits) {
            Line line = lines.get(misfit);
            Optional<Line> partner =
                    unmatched.stream().filter(wanted -> fits(line, wanted)).findFirst();
            if (partner.isEmpty())
                return Optional.of("this line is not as expected: " + StringUtils.abbreviate(line.text(), MOST_QUOTED));
            unmatched.remove(partner.get());
        }
        return Optional.empty();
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
