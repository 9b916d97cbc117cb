package potluck.submit.course;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.tomlj.TomlArray;
import org.tomlj.TomlPosition;
import org.tomlj.TomlTable;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.platform.Causes;
import potluck.platform.settings.Spelling;

/** The top of an assignment's file, or one of its cases. A case has what it lacks from {@code above}. Each complaint names its line. */
record AssignmentTable(Path file, TomlTable table, @Nullable AssignmentTable above) {
    FailureException error(String key, String cause, String remedy) {
        if (above != null && !table.contains(List.of(key))) return above.error(key, cause, remedy);
        TomlPosition position = table.inputPositionOf(List.of(key));
        return Failure.usage(
                        "cannot use " + file + (position == null ? "" : ", line " + position.line()), cause, remedy)
                .exception();
    }

    /** {@code elsewhere} are the keys that belong in the other kind of table. */
    void allowOnly(List<String> keys, List<String> elsewhere) {
        for (String key : table.keySet()) {
            if (keys.contains(key)) continue;
            if (elsewhere.contains(key))
                throw error(
                        key,
                        "'" + key + "' is in the wrong place",
                        above == null ? "put it under a [[case]]" : "put it above the first [[case]]");
            throw error(key, "there is no key '" + key + "'", "did you mean '" + Spelling.nearest(key, keys) + "'?");
        }
    }

    private <T> Optional<T> value(String key, Class<T> type, String example) {
        Object value = table.get(List.of(key));
        if (value == null) return above == null ? Optional.empty() : above.value(key, type, example);
        if (!type.isInstance(value)) throw wrongKind(key, example);
        return Optional.of(type.cast(value));
    }

    private FailureException wrongKind(String key, String example) {
        return error(key, key + " has a value of the wrong kind", "write it like this: " + key + " = " + example);
    }

    Optional<String> text(String key) {
        return value(key, String.class, "\"some text\"");
    }

    /** {@code parse} throws {@link IllegalArgumentException} for a bad text. */
    <T> Optional<T> parsed(String key, String example, Function<String, T> parse) {
        try {
            return value(key, String.class, example).map(parse);
        } catch (IllegalArgumentException e) {
            throw error(key, Causes.of(e), "write it like this: " + key + " = " + example);
        }
    }

    boolean flag(String key) {
        return value(key, Boolean.class, "true").orElse(false);
    }

    double amount(String key, double usual) {
        double amount = value(key, Number.class, "0.5").map(Number::doubleValue).orElse(usual);
        if (!Double.isFinite(amount) || amount < 0) throw error(key, key + " cannot be " + amount, "give 0 or more");
        return amount;
    }

    int count(String key, int usual, int most) {
        long count = value(key, Long.class, "4").orElse((long) usual);
        if (count < 1 || count > most) throw error(key, key + " cannot be " + count, "give a number from 1 to " + most);
        return (int) count;
    }

    <T> List<T> list(String key, Class<T> type, String example) {
        List<Object> items =
                value(key, TomlArray.class, example).map(TomlArray::toList).orElse(List.of());
        if (!items.stream().allMatch(type::isInstance)) throw wrongKind(key, example);
        return items.stream().map(type::cast).toList();
    }
}
