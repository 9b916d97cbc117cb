package potluck.dialect;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Lists of nodes as Slurm writes them: {@code ash,node[01-03,7]}. */
public final class HostLists {
    private static final Pattern ITEM = Pattern.compile("([^,\\[\\]]*)(?:\\[([\\d,-]+)]([^,\\[\\]]*))?(?:,|$)");
    private static final Pattern NUMBERED = Pattern.compile("(|.*\\D)(\\d{1,9})");
    private static final int MAX_HOSTS = 10_000;
    private static final int MAX_NAME = 255;

    /** It has node2 before node10. */
    public static final Comparator<String> ORDER =
            Comparator.comparing(Name::of, Comparator.comparing(Name::stem).thenComparingInt(Name::number));

    private record Name(String stem, String digits) {
        static Name of(String name) {
            Matcher parts = NUMBERED.matcher(name);
            return parts.matches() ? new Name(parts.group(1), parts.group(2)) : new Name(name, "");
        }

        int number() {
            return digits.isEmpty() ? -1 : Integer.parseInt(digits);
        }

        boolean isGroupedWith(Name other) {
            return stem.equals(other.stem) && !digits.isEmpty() && !other.digits.isEmpty();
        }
    }

    private HostLists() {}

    /** Bad text is an {@link IllegalArgumentException} that says why. */
    static List<String> expand(String text) {
        List<String> names = new ArrayList<>();
        Matcher item = ITEM.matcher(text);
        for (int at = 0; at < text.length(); at = item.end()) {
            if (!item.region(at, text.length()).lookingAt())
                throw new IllegalArgumentException("'" + text + "' is not a list of nodes, such as ash,node[1-4]");
            if (item.group(2) == null) names.add(item.group(1));
            else for (String range : item.group(2).split(",", -1)) addRange(names, item.group(1), range, item.group(3));
        }
        return names;
    }

    private static void addRange(List<String> names, String before, String range, String after) {
        if (before.length() + range.length() + after.length() > MAX_NAME)
            throw new IllegalArgumentException("a name in it is too long");
        String[] ends = range.split("-", 2);
        for (int number = Integer.parseInt(ends[0]); number <= Integer.parseInt(ends[ends.length - 1]); number++) {
            if (names.size() == MAX_HOSTS)
                throw new IllegalArgumentException("it names more than " + MAX_HOSTS + " nodes");
            names.add(before + padded(number, ends[0].length()) + after);
        }
    }

    private static String padded(int number, int width) {
        String digits = Integer.toString(number);
        return "0".repeat(Math.max(0, width - digits.length())) + digits;
    }

    /** It keeps their order. */
    static String compress(List<String> hosts) {
        List<Name> names = hosts.stream().map(Name::of).toList();
        StringJoiner list = new StringJoiner(",");
        for (int start = 0, end; start < names.size(); start = end) {
            Name first = names.get(start);
            end = start + 1;
            while (end < names.size() && first.isGroupedWith(names.get(end))) end++;
            list.add(end == start + 1 ? hosts.get(start) : first.stem() + ranges(names.subList(start, end)));
        }
        return list.toString();
    }

    private static String ranges(List<Name> group) {
        StringJoiner ranges = new StringJoiner(",", "[", "]");
        for (int start = 0, end; start < group.size(); start = end) {
            Name first = group.get(start);
            int width = first.digits().length();
            end = start + 1;
            while (end < group.size() && group.get(end).digits().equals(padded(first.number() + end - start, width)))
                end++;
            ranges.add(first.digits()
                    + (end == start + 1 ? "" : "-" + group.get(end - 1).digits()));
        }
        return ranges.toString();
    }
}
