package potluck.dialect;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import potluck.platform.Causes;

/** The options of one command. It reads them as getopt does, on which Slurm's commands are built. */
final class OptionTable {
    enum Value {
        NONE,
        NEEDED,
        /** Only in the same word. */
        OPTIONAL,
        /** Also the next word, if that begins with a digit. */
        NUMERIC
    }

    interface Action {
        /** {@code name} is the option's long one, and {@code value} is empty if there is none. */
        void apply(Translation result, String name, String value);
    }

    private record Rule(String name, Value value, Action action, String meaning) {}

    private final Map<String, Rule> rules = new LinkedHashMap<>();

    /**
     * Each of {@code options} is as in {@code -n,--ntasks=}, with {@code =} if it needs a value, {@code ?} if it may have one, and {@code #} if it may have a number. It takes the place of any earlier one of its names.
     */
    OptionTable with(String options, Action action) {
        return with(options, "", action);
    }

    /** {@code meaning} is for the manual. */
    OptionTable with(String options, String meaning, Action action) {
        for (String option : options.split(" ", -1)) {
            Value value = switch (option.charAt(option.length() - 1)) {
                case '=' -> Value.NEEDED;
                case '?' -> Value.OPTIONAL;
                case '#' -> Value.NUMERIC;
                default -> Value.NONE;
            };
            List<String> names = List.of(option.replaceFirst("[=?#]$", "").split(","));
            Rule rule = new Rule(names.get(names.size() - 1), value, action, meaning);
            names.forEach(name -> {
                rules.remove(name);
                rules.put(name, rule);
            });
        }
        return this;
    }

    /** These options, and those of {@code others} whose names are still free. */
    OptionTable or(OptionTable others) {
        OptionTable both = new OptionTable();
        both.rules.putAll(others.rules);
        both.rules.putAll(rules);
        return both;
    }

    /** The names of its options, by what they mean. */
    Map<String, List<String>> byMeaning() {
        return rules.entrySet().stream()
                .collect(Collectors.groupingBy(
                        each -> each.getValue().meaning(),
                        LinkedHashMap::new,
                        Collectors.mapping(Map.Entry::getKey, Collectors.toList())));
    }

    /** Gives the words from the first that is no option. Throws {@link BadOption}. */
    List<String> read(List<String> words, Translation result) {
        Deque<String> rest = new ArrayDeque<>(words);
        while (!rest.isEmpty()) {
            String word = PastedText.option(rest.peek());
            if (!word.startsWith("-") || word.equals("-")) break;
            rest.pop();
            if (word.equals("--")) break;
            if (word.startsWith("--") || rules.containsKey(word)) readWhole(word, rest, result);
            else readLetters(word, rest, result);
        }
        return List.copyOf(rest);
    }

    private void readWhole(String word, Deque<String> rest, Translation result) {
        String[] parts = word.split("=", 2);
        Rule rule = find(parts[0]);
        if (parts.length == 2 && rule.value() == Value.NONE)
            throw BadOption.wrong(parts[0] + " takes no value", "leave out =" + parts[1]);
        apply(rule, parts.length == 2 ? parts[1] : null, rest, result);
    }

    /** The beginning of a name will do, if no other has it. */
    private Rule find(String name) {
        Rule exact = rules.get(name);
        if (exact != null) return exact;
        List<Rule> begun = rules.keySet().stream()
                .filter(each -> each.startsWith(name))
                .map(rules::get)
                .distinct()
                .toList();
        if (begun.size() == 1 && name.length() > 2) return begun.get(0);
        throw BadOption.unknown(
                name,
                begun.isEmpty()
                        ? rules.keySet()
                        : begun.stream().map(Rule::name).toList());
    }

    private void readLetters(String word, Deque<String> rest, Translation result) {
        String name = word.split("=", 2)[0];
        // Getopt would read -ntasks=4 as -n tasks=4, and -output=x as a file named utput=x.
        if (name.length() > 3 && rules.containsKey("-" + name))
            throw BadOption.wrong(name + " lacks a hyphen", "write -" + word);
        for (int i = 1; i < word.length(); i++) {
            Rule rule = rules.get("-" + word.charAt(i));
            if (rule == null) throw BadOption.unknown(i == 1 ? name : "-" + word.charAt(i), rules.keySet());
            boolean takesRest = rule.value() != Value.NONE && i + 1 < word.length();
            apply(rule, takesRest ? word.substring(i + 1).replaceFirst("^=", "") : null, rest, result);
            if (takesRest) return;
        }
    }

    private static void apply(Rule rule, @Nullable String given, Deque<String> rest, Translation result) {
        boolean takesNext = rule.value() == Value.NEEDED
                || (rule.value() == Value.NUMERIC
                        && !rest.isEmpty()
                        && rest.peek().matches("\\d[\\d.:dhmsin-]*"));
        String value = given != null ? given : takesNext ? rest.poll() : "";
        if (value == null)
            throw BadOption.wrong(rule.name() + " lacks its value", "write it as " + rule.name() + "=VALUE");
        if (given == null && value.startsWith("="))
            throw BadOption.wrong(
                    "there is a space between " + rule.name() + " and =", "write it as " + rule.name() + "=VALUE");
        try {
            rule.action().apply(result, rule.name(), value);
        } catch (IllegalArgumentException e) {
            throw BadOption.wrong("bad value for " + rule.name() + ": " + Causes.of(e), "mend the value");
        }
    }
}
