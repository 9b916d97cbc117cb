package potluck.share.results;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import potluck.core.Text;

/** What to tell the user about results. A thousand files with one fate make a few lines, not a thousand. */
public final class Notices {
    private static final int LINES_PER_FATE = 5;

    private final List<String> lines = new ArrayList<>();
    private final Map<String, Integer> counts = new LinkedHashMap<>();

    public synchronized void add(String line) {
        lines.add(Text.printable(line));
    }

    /** {@code fate} completes the sentence "and 7 more …". */
    public synchronized void add(String fate, String line) {
        if (counts.merge(fate, 1, Integer::sum) <= LINES_PER_FATE) add(line);
    }

    public synchronized List<String> lines() {
        List<String> all = new ArrayList<>(lines);
        counts.forEach((fate, count) -> {
            if (count > LINES_PER_FATE) all.add(Text.printable("and " + (count - LINES_PER_FATE) + " more " + fate));
        });
        return all;
    }
}
