package potluck.core;

import java.util.BitSet;
import java.util.LongSummaryStatistics;
import java.util.StringJoiner;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The numbers of an array's tasks, as in {@code 1-100}, {@code 0-90:10} or {@code 1,4,9%2}. */
public final class TaskList {
    public static final int MAX_TASKS = 1_000_000;
    public static final int MAX_NUMBER = 9_999_999;

    private static final int MAX_QUOTED = 40;
    private static final String BYTE_ORDER_MARK = "\uFEFF";
    private static final Pattern ITEM = Pattern.compile("[^,;\\s]+");
    private static final Pattern RANGE = Pattern.compile("(\\d{1,18})(?:-(\\d{1,18})(?::(\\d{1,9}))?)?");

    private final BitSet numbers;
    private final int atOnce;

    private TaskList(BitSet numbers, int atOnce) {
        this.numbers = numbers;
        this.atOnce = atOnce;
    }

    /**
     * Items may be parted by commas, semicolons, spaces or lines, as a file has them. Bad text is an {@link
     * IllegalArgumentException} that says why.
     */
    public static TaskList parse(String text) {
        String[] parts = text.replace(BYTE_ORDER_MARK, "").stripTrailing().split("%", 2);
        if (parts.length == 2 && !parts[1].matches("\\d{1,9}"))
            throw new IllegalArgumentException(quoted("%" + parts[1]) + " does not say how many tasks may run at once");
        String list = parts[0].replaceFirst("(?s)^(\\s*)\\[(.*)]$", "$1$2");
        refuseTable(list);
        BitSet numbers = new BitSet();
        long listed = 0;
        for (Matcher item = ITEM.matcher(list); item.find(); ) {
            Matcher range = RANGE.matcher(unquoted(item.group()));
            if (!range.matches()) throw bad(list, item, "is not a number or a range, such as 7, 1-100 or 0-90:10");
            long first = Long.parseLong(range.group(1));
            long last = range.group(2) == null ? first : Long.parseLong(range.group(2));
            long step = range.group(3) == null ? 1 : Long.parseLong(range.group(3));
            if (last < first || step == 0) throw bad(list, item, "does not count upwards");
            listed += (last - first) / step + 1;
            if (listed > MAX_TASKS) throw new IllegalArgumentException("an array has at most " + MAX_TASKS + " tasks");
            if (last > MAX_NUMBER) throw bad(list, item, "is too large: a task's number is at most " + MAX_NUMBER);
            for (long number = first; number <= last; number += step) numbers.set((int) number);
        }
        if (numbers.isEmpty()) throw new IllegalArgumentException("the list names no task");
        int atOnce = parts.length == 2 ? Integer.parseInt(parts[1]) : 0;
        return new TaskList(numbers, atOnce == 0 ? MAX_TASKS : atOnce);
    }

    /** Several lines that all have the same few items are columns, and only one of those can be the tasks. */
    private static void refuseTable(String list) {
        LongSummaryStatistics items = list.lines()
                .mapToLong(line -> ITEM.matcher(line).results().count())
                .filter(count -> count > 0)
                .summaryStatistics();
        if (items.getCount() > 1 && items.getMin() > 1 && items.getMin() == items.getMax())
            throw new IllegalArgumentException(
                    "it is a table of " + items.getMin() + " columns, and only one column can hold the tasks' numbers");
    }

    /** A spreadsheet may put each cell in quotes. */
    private static String unquoted(String item) {
        return item.length() > 2 && item.startsWith("\"") && item.endsWith("\"")
                ? item.substring(1, item.length() - 1)
                : item;
    }

    private static IllegalArgumentException bad(String list, MatchResult item, String problem) {
        String line = list.lines().count() > 1
                ? " in line " + list.substring(0, item.end()).lines().count()
                : "";
        return new IllegalArgumentException(quoted(item.group()) + line + " " + problem);
    }

    private static String quoted(String text) {
        return "'" + Text.printable(text.length() > MAX_QUOTED ? text.substring(0, MAX_QUOTED) + "..." : text) + "'";
    }

    /** The form that {@link #parse} reads. */
    public static String format(BitSet numbers) {
        StringJoiner items = new StringJoiner(",");
        for (int first = numbers.nextSetBit(0); first >= 0; ) {
            int step = numbers.nextSetBit(first + 1) - first;
            int last = first;
            while (step > 0 && numbers.nextSetBit(last + 1) == last + step) last += step;
            if (last - first < 2 * step) last = first;
            items.add(last == first ? Integer.toString(first) : first + "-" + last + (step == 1 ? "" : ":" + step));
            first = numbers.nextSetBit(last + 1);
        }
        return items.toString();
    }

    /** A copy. */
    public BitSet numbers() {
        return (BitSet) numbers.clone();
    }

    public int count() {
        return numbers.cardinality();
    }

    public int first() {
        return numbers.nextSetBit(0);
    }

    public int last() {
        return numbers.length() - 1;
    }

    /** Between the first two numbers. */
    public int step() {
        return Math.max(1, numbers.nextSetBit(first() + 1) - first());
    }

    /** How many tasks may run at the same time. */
    public int atOnce() {
        return atOnce;
    }
}
