package potluck.submit.course;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Locale;

/** Numbers as reports show them. */
final class Figures {
    private static final MathContext SIGNIFICANT = new MathContext(6);

    private Figures() {}

    /** With no exponent, and no zeros at its end. */
    static String plain(double value) {
        return BigDecimal.valueOf(value).round(SIGNIFICANT).stripTrailingZeros().toPlainString();
    }

    static String seconds(double value) {
        return String.format(Locale.ROOT, value < 0.1 ? "%.5f" : value < 100 ? "%.3f" : "%.1f", value);
    }

    static String percent(double share) {
        return Math.round(100 * share) + "%";
    }
}
