package potluck.submit.course;

import java.util.List;
import java.util.stream.Collectors;
import org.apache.commons.text.StringEscapeUtils;
import potluck.core.Text;

/** A table for a spreadsheet, which takes none of its texts for a formula. */
final class Csv {
    private final StringBuilder text = new StringBuilder();

    void row(List<?> cells) {
        text.append(cells.stream().map(Csv::cell).collect(Collectors.joining(",")))
                .append('\n');
    }

    private static String cell(Object value) {
        if (value instanceof Double number) return Figures.plain(number);
        if (value instanceof Number) return value.toString();
        String words = Text.printable(value.toString());
        // Where a semicolon parts the cells, one in a text would begin another.
        String inert = words.replaceAll("(^|;)(\\s*\"*[=+\\-@])", "$1'$2");
        return StringEscapeUtils.escapeCsv(inert);
    }

    String text() {
        return text.toString();
    }
}
