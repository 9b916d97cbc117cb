package potluck.core;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** Columns of text for a terminal. What peers wrote stays text. */
public final class Table {
    private final List<List<String>> rows = new ArrayList<>();

    public Table(String... headings) {
        row((Object[]) headings);
    }

    public void row(Object... cells) {
        rows.add(Arrays.stream(cells)
                .map(cell -> Text.printable(cell.toString()))
                .toList());
    }

    public String text() {
        StringBuilder text = new StringBuilder();
        int[] widths = IntStream.range(0, rows.get(0).size())
                .map(column -> rows.stream()
                        .mapToInt(row -> row.get(column).length())
                        .max()
                        .orElse(0))
                .toArray();
        for (List<String> row : rows) {
            StringBuilder line = new StringBuilder();
            for (int column = 0; column < widths.length; column++)
                line.append(row.get(column))
                        .append(" ".repeat(widths[column] - row.get(column).length() + 2));
            text.append(line.toString().stripTrailing()).append("\n");
        }
        return text.toString();
    }

    /** How long something ran, to the second. */
    public static String span(long fromMillis, long untilMillis) {
        return Quantities.format(Duration.ofSeconds(Math.max(0, untilMillis - fromMillis + 500) / 1000));
    }
}
