package potluck.dialect;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import potluck.protocol.local.Invocation;

/** One call of a command of Slurm's that submits no job. Its options are known by their long names, and may follow its other words. */
final class SlurmQuery {
    final SlurmPool pool;
    final SlurmTimes times;
    final List<String> operands = new ArrayList<>();
    private final Translation options = new Translation();
    private final Map<String, String> environment;

    /** Throws {@link BadOption}. */
    SlurmQuery(Invocation typed, OptionTable table, SlurmPool pool) {
        this.pool = pool;
        environment = typed.environment();
        times = new SlurmTimes(pool.wallMillis(), environment);
        List<String> rest = table.read(typed.arguments(), options);
        for (; !rest.isEmpty(); rest = table.read(rest.subList(1, rest.size()), options)) operands.add(rest.get(0));
    }

    /** Those that are {@code read} are asked for by name. The {@code idle} ones can change nothing in a pool. */
    static OptionTable table(String read, String idle) {
        return new OptionTable()
                .with(read + " --usage,--help -V,--version", (result, name, value) -> result.set(name, value))
                .with(
                        idle + " -M,--cluster,--clusters= -v,--verbose --local --federation",
                        (result, name, value) -> {});
    }

    static OptionTable.Action refused(String remedy) {
        return (result, name, value) -> {
            throw BadOption.unmet("potluck's Slurm has no " + name, remedy);
        };
    }

    boolean has(String option) {
        return options.has(option);
    }

    Optional<String> value(String option) {
        return options.value(option);
    }

    Optional<String> variable(String name) {
        return Optional.ofNullable(environment.get(name)).filter(value -> !value.isEmpty());
    }

    /** The items of its value. */
    Optional<List<String>> list(String option) {
        return value(option).map(SlurmQuery::items);
    }

    /** A comma between brackets parts nothing. */
    static List<String> items(String list) {
        return Stream.of(list.split(",(?![^\\[]*])", -1))
                .map(String::strip)
                .filter(item -> !item.isEmpty())
                .toList();
    }

    void requireNoOperands(String remedy) {
        if (!operands.isEmpty()) throw BadOption.wrong("Unrecognized option: " + operands.get(0), remedy);
    }

    /** Of {@code squeue} or {@code sinfo}. {@code prefix} begins the names of its variables. */
    <T> Optional<Listing<T>> chosenFormat(Fields<T> fields, String prefix) {
        return value("--format")
                .map(fields::ofLetters)
                .or(() -> value("--Format").map(fields::ofWords))
                .or(() -> variable(prefix + "_FORMAT").map(fields::ofLetters))
                .or(() -> variable(prefix + "_FORMAT2").map(fields::ofWords));
    }
}
