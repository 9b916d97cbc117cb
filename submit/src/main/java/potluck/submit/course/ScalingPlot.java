package potluck.submit.course;

import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.DoubleUnaryOperator;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.text.StringEscapeUtils;
import potluck.core.Text;
import potluck.submit.course.Scaling.Row;

/** Draws a study as SVG, for paper. It has no style sheet, which word processors would drop. */
public final class ScalingPlot {
    private static final int WIDTH = 1140;
    private static final int HEIGHT = 440;
    private static final int PANEL = 280;
    private static final int TOP = 90;
    private static final int BOTTOM = 340;
    private static final int LEAST_BETWEEN_LABELS = 24;
    // These two can be told apart with any colour vision, and in grey.
    private static final String BLUE = "#1f5fa8";
    private static final String ORANGE = "#f2a541";

    private final Scaling study;
    private final List<Row> rows;
    private final StringBuilder svg = new StringBuilder();
    private int left;
    private double highest;

    private ScalingPlot(Scaling study) {
        this.study = study;
        rows = study.rows();
    }

    public static String of(Scaling study) {
        return new ScalingPlot(study).draw();
    }

    private void add(String element, Object... values) {
        svg.append(String.format(Locale.ROOT, element, values)).append('\n');
    }

    private void text(double x, double y, String anchor, int size, String words) {
        add(
                "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\" font-size=\"%d\">%s</text>",
                x, y, anchor, size, StringEscapeUtils.escapeXml10(Text.printable(words)));
    }

    private String draw() {
        add(
                "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%1$d\" height=\"%2$d\" viewBox=\"0 0 %1$d %2$d\" font-family=\"sans-serif\">",
                WIDTH, HEIGHT);
        add("<rect width=\"%d\" height=\"%d\" fill=\"white\"/>", WIDTH, HEIGHT);
        text(
                WIDTH / 2.0,
                30,
                "middle",
                20,
                (study.weak() ? "Weak" : "Strong") + " scaling of " + StringUtils.abbreviate(study.command(), 80));
        curve(70, study.weak() ? "Scaled speed-up" : "Speed-up", "", Row::speedup, ranks -> ranks);
        curve(450, "Efficiency", "%", row -> 100 * row.efficiency(), ranks -> 100);
        bars(830);
        List<String> processors = rows.stream()
                .flatMap(row -> row.processors().stream())
                .distinct()
                .toList();
        text(
                WIDTH / 2.0,
                410,
                "middle",
                14,
                study.method().replace("`", "") + ". Whiskers show the range, and dashes the ideal.");
        text(
                WIDTH / 2.0,
                430,
                "middle",
                14,
                StringUtils.abbreviate(
                        String.join(", ", processors) + "; "
                                + rows.get(rows.size() - 1).network(),
                        140));
        return svg.append("</svg>\n").toString();
    }

    private double y(double value) {
        return BOTTOM - (BOTTOM - TOP) * value / highest;
    }

    private double x(double ranks) {
        return left + PANEL * ranks / rows.get(rows.size() - 1).ranks();
    }

    /** Begins a panel whose values reach {@code most}. */
    private void axes(int from, String title, String unit, double most) {
        double power = Math.pow(10, Math.floor(Math.log10(most / 5)));
        double step = DoubleStream.of(1, 2, 5, 10)
                .map(factor -> factor * power)
                .filter(each -> most / each <= 6)
                .findFirst()
                .orElse(10 * power);
        int lines = (int) Math.ceil(most / step - 1e-9);
        left = from;
        highest = lines * step;
        text(left + PANEL / 2.0, TOP - 20, "middle", 17, title);
        for (int line = 0; line <= lines; line++) {
            add("<path d=\"M%d %.1fh%d\" stroke=\"%s\"/>", left, y(line * step), PANEL, line == 0 ? "black" : "#ddd");
            text(left - 8, y(line * step) + 5, "end", 14, Figures.plain(line * step) + unit);
        }
        text(left + PANEL / 2.0, BOTTOM + 42, "middle", 15, "Ranks");
    }

    /** {@code value} goes as one over the seconds, so the quickest run gives the top of a whisker. */
    private void curve(int from, String title, String unit, ToDoubleFunction<Row> value, DoubleUnaryOperator ideal) {
        int most = rows.get(rows.size() - 1).ranks();
        ToDoubleFunction<Row> best = row -> value.applyAsDouble(row) * row.seconds() / row.minSeconds();
        axes(
                from,
                title,
                unit,
                Math.max(
                        ideal.applyAsDouble(most),
                        rows.stream().mapToDouble(best).max().orElseThrow()));
        add(
                "<path d=\"M%.1f %.1fL%.1f %.1f\" stroke=\"#777\" stroke-dasharray=\"6 5\"/>",
                x(0), y(ideal.applyAsDouble(0)), x(most), y(ideal.applyAsDouble(most)));
        add(
                "<polyline points=\"%s\" fill=\"none\" stroke=\"%s\" stroke-width=\"2.5\"/>",
                rows.stream()
                        .map(row ->
                                String.format(Locale.ROOT, "%.1f,%.1f", x(row.ranks()), y(value.applyAsDouble(row))))
                        .collect(Collectors.joining(" ")),
                BLUE);
        double labelled = Double.NEGATIVE_INFINITY;
        for (Row row : rows) {
            double x = x(row.ranks());
            double worst = value.applyAsDouble(row) * row.seconds() / row.maxSeconds();
            add(
                    "<path d=\"M%1$.1f %2$.1fh10m-5 0V%3$.1fm-5 0h10\" fill=\"none\" stroke=\"black\"/>",
                    x - 5, y(best.applyAsDouble(row)), y(worst));
            add("<circle cx=\"%.1f\" cy=\"%.1f\" r=\"4\" fill=\"%s\"/>", x, y(value.applyAsDouble(row)), BLUE);
            if (x - labelled < LEAST_BETWEEN_LABELS) continue;
            text(x, BOTTOM + 20, "middle", 14, Integer.toString(row.ranks()));
            labelled = x;
        }
    }

    private static double computing(Row row) {
        return Objects.requireNonNullElse(row.computingSeconds(), row.seconds());
    }

    private static double inMpi(Row row) {
        return Objects.requireNonNullElse(row.mpiSeconds(), 0.0);
    }

    private void bars(int from) {
        boolean isSplit = rows.stream().allMatch(row -> row.mpiSeconds() != null);
        double most = rows.stream()
                .mapToDouble(row -> computing(row) + inMpi(row))
                .max()
                .orElseThrow();
        // The rest of the height is for the key.
        axes(from, isSplit ? "Seconds of an average rank" : "Seconds", "", 1.12 * most);
        double room = (double) PANEL / rows.size();
        for (int i = 0; i < rows.size(); i++) {
            Row row = rows.get(i);
            double x = left + (i + 0.15) * room;
            box(x, y(computing(row)), 0.7 * room, BOTTOM - y(computing(row)), BLUE);
            box(x, y(computing(row) + inMpi(row)), 0.7 * room, BOTTOM - y(inMpi(row)), ORANGE);
            if (i % (int) Math.ceil(LEAST_BETWEEN_LABELS / room) == 0)
                text(left + (i + 0.5) * room, BOTTOM + 20, "middle", 14, Integer.toString(row.ranks()));
        }
        if (!isSplit) return;
        box(left + 95, TOP + 5, 12, 12, BLUE);
        text(left + 112, TOP + 16, "start", 14, "computing");
        box(left + 205, TOP + 5, 12, 12, ORANGE);
        text(left + 222, TOP + 16, "start", 14, "in MPI");
    }

    private void box(double x, double y, double width, double height, String colour) {
        add("<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"%s\"/>", x, y, width, height, colour);
    }
}
