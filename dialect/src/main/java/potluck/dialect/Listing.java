package potluck.dialect;

import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Writes rows in one format, for all of Slurm's commands. {@code prefix} begins each line. */
record Listing<T>(String prefix, List<Column<T>> columns) {
    /** In place of a width: that of the column's longest value. */
    static final int WIDEST = -1;

    // So that no listing can use up the agent's memory.
    static final int MAX_ROWS = 100_000;
    private static final int MAX_CHARS = 16 << 20;
    private static final int MAX_COLUMNS = 200;

    Listing {
        if (columns.size() > MAX_COLUMNS) throw tooLong();
    }

    static BadOption tooLong() {
        return BadOption.unmet("the listing would be too long", "ask for fewer jobs, tasks or fields");
    }

    /** With a width of 0, each value takes what it needs. */
    record Column<T>(Fields.Field<T> field, int width, boolean isAtRight, String suffix) {
        Column<T> fittedTo(List<T> rows) {
            if (width != WIDEST) return this;
            int longest =
                    rows.stream().mapToInt(row -> field.of(row).length()).max().orElse(0);
            return new Column<>(field, Math.max(longest, field.header().length()), isAtRight, suffix);
        }

        /** {@code mark} ends a value that is cut. */
        String cell(String value, String mark) {
            if (width == 0) return value + suffix;
            int length = value.codePointCount(0, value.length());
            if (length > width)
                return value.substring(0, value.offsetByCodePoints(0, width - mark.length())) + mark + suffix;
            String padding = " ".repeat(width - length);
            return (isAtRight ? padding + value : value + padding) + suffix;
        }
    }

    private String line(Function<Column<T>, String> cell) {
        return columns.stream().map(cell).collect(Collectors.joining("", prefix, "\n"));
    }

    private String body(List<T> rows, String mark) {
        StringBuilder text = new StringBuilder();
        for (T row : rows) {
            text.append(line(column -> column.cell(column.field().of(row), mark)));
            if (text.length() > MAX_CHARS) throw tooLong();
        }
        return text.toString();
    }

    private String header() {
        return line(column -> column.cell(column.field().header(), ""));
    }

    /** As {@code squeue} and {@code sinfo} do. */
    String plain(List<T> rows, boolean hasHeader) {
        Listing<T> fitted = new Listing<>(
                prefix, columns.stream().map(column -> column.fittedTo(rows)).toList());
        return (hasHeader ? fitted.header() : "") + fitted.body(rows, "");
    }

    /** As {@code sacct} does. */
    String ruled(List<T> rows, boolean hasHeader) {
        return (hasHeader ? header() + line(column -> "-".repeat(column.width()) + " ") : "") + body(rows, "+");
    }

    /** With {@code between} after each value, and after the last only if it {@code endsLines}. */
    Listing<T> delimited(String between, boolean endsLines) {
        Column<T> last = columns.get(columns.size() - 1);
        return new Listing<>(
                prefix,
                Stream.concat(
                                columns.stream()
                                        .limit(columns.size() - 1L)
                                        .map(column -> new Column<>(column.field(), 0, false, between)),
                                Stream.of(new Column<>(last.field(), 0, false, endsLines ? between : "")))
                        .toList());
    }
}
