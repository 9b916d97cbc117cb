package potluck.dialect;

import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import potluck.core.Quantities;
import potluck.core.Signals;
import potluck.protocol.local.RunOptions;

/** Values as Slurm's manual gives them. Bad text is an {@link IllegalArgumentException} that says why. */
final class SlurmValues {
    private static final Pattern TIME = Pattern.compile("(?:(\\d{1,5})-)?(\\d{1,8})(?::(\\d{1,8}))?(?::(\\d{1,8}))?");
    private static final Pattern SIGNAL = Pattern.compile("(?i)(?:([RB]{1,2}):)?(\\w+)(?:@(\\d{1,5}))?");
    private static final Map<String, String> CONDITIONS = Map.of(
            "afterok", "--after", "afterany", "--after-any", "afternotok", "--after-failure", "after", "--after-start");
    // What a login would give, and what tells potluck where its files are.
    private static final Pattern ALWAYS_EXPORTED =
            Pattern.compile("HOME|USER|LOGNAME|SHELL|PATH|TMPDIR|POTLUCK_.*|XDG_STATE_HOME");

    private static final Map<String, String> SBATCH_VARIABLES = Stream.of(
                    ("ACCOUNT:account= ARRAY_INX:array= CONSTRAINT:constraint= CONTAINER:container= DISTRIBUTION:distribution="
                                    + " ERROR:error= EXCLUSIVE:exclusive EXPORT:export= GPUS:gpus= GPUS_PER_NODE:gpus-per-node= GPUS_PER_TASK:gpus-per-task="
                                    + " GRES:gres= INPUT:input= JOB_NAME:job-name= MEM_PER_CPU:mem-per-cpu= MEM_PER_NODE:mem= NO_REQUEUE:no-requeue"
                                    + " OPEN_MODE:open-mode= OUTPUT:output= OVERCOMMIT:overcommit PARTITION:partition= QOS:qos= REQUEUE:requeue"
                                    + " RESERVATION:reservation= SIGNAL:signal= TIMELIMIT:time= WAIT:wait")
                            .split(" "))
            .map(pair -> pair.split(":", 2))
            .collect(Collectors.toMap(pair -> pair[0], pair -> "--" + pair[1]));

    private SlurmValues() {}

    static String count(String text) {
        if (!text.matches("0*[1-9]\\d{0,5}|1000000"))
            throw new IllegalArgumentException(
                    "'" + text + "' is not a whole number from 1 to " + RunOptions.MAX_RANKS);
        return text;
    }

    /** Zero is no limit. A bare number is minutes. */
    static Duration time(String text) {
        if (text.matches("(?i)unlimited|infinite|-1")) return Duration.ZERO;
        Matcher time = TIME.matcher(PastedText.dashes(text));
        if (!time.matches()) return Quantities.duration(text);
        long[] fields = IntStream.rangeClosed(1, 4)
                .mapToLong(i -> time.group(i) == null ? 0 : Long.parseLong(time.group(i)))
                .toArray();
        if (time.group(1) == null && time.group(4) == null)
            return Duration.ofMinutes(fields[1]).plusSeconds(fields[2]);
        return Duration.ofDays(fields[0])
                .plusHours(fields[1])
                .plusMinutes(fields[2])
                .plusSeconds(fields[3]);
    }

    /** As {@code run} takes it. A bare number is megabytes. */
    static String memory(String text) {
        String size = text.matches("\\d+") ? text + "M" : text;
        Quantities.size(size);
        return size;
    }

    /** As {@code --checkpoint-signal} takes it. */
    static String signal(String text) {
        Matcher signal = SIGNAL.matcher(text);
        if (!signal.matches()) throw new IllegalArgumentException("'" + text + "' is not like USR1@120 or B:TERM@30");
        boolean toScript = signal.group(1) != null && signal.group(1).matches("(?i).*B.*");
        return (toScript ? "B:" : "")
                + Signals.parse(signal.group(2))
                + (signal.group(3) == null ? "" : "@" + signal.group(3) + "s");
    }

    /** As options of {@code run}. */
    static List<String> dependencies(String text) {
        if (text.contains("?")
                || text.contains("+")
                || text.contains("_")
                || text.matches(".*after(corr|burstbuffer).*"))
            throw BadOption.unmet(
                    "potluck cannot wait for " + text,
                    "name whole jobs with afterok, afterany, afternotok or after, or use singleton, with commas between them");
        List<String> words = new ArrayList<>();
        for (String item : text.isEmpty() ? List.<String>of() : List.of(text.split(",", -1))) {
            List<String> parts = List.of((item.matches("[\\da-f]+") ? "afterany:" + item : item).split(":", -1));
            String option = CONDITIONS.get(parts.get(0));
            if (item.equals("singleton")) words.add("--singleton");
            else if (option == null || parts.size() < 2)
                throw new IllegalArgumentException("'" + item + "' is not like afterok:JOB");
            else if (parts.contains(""))
                throw new IllegalArgumentException("'" + item + "' names no job; its submission may have failed");
            else parts.stream().skip(1).forEach(job -> words.addAll(List.of(option, job)));
        }
        return words;
    }

    /** The options that the variables of {@code sbatch} stand for. */
    static List<String> optionsIn(Map<String, String> environment) {
        return SBATCH_VARIABLES.entrySet().stream()
                .sorted(Map.Entry.comparingByKey())
                .flatMap(each -> Stream.ofNullable(environment.get("SBATCH_" + each.getKey()))
                        .filter(value ->
                                !value.matches("(?i)|no|0") || (each.getValue().endsWith("=") && !value.isEmpty()))
                        .map(value -> each.getValue() + (each.getValue().endsWith("=") ? value : "")))
                .toList();
    }

    /** The items of {@code --export} that name a variable. Quotes keep a comma inside a value. */
    static List<String> exported(String text) {
        List<String> items = Pattern.compile("(?:\"[^\"]*\"|'[^']*'|[^,])+")
                .matcher(text)
                .results()
                .map(item -> item.group().replaceFirst("(?s)^([^=]*=)([\"'])(.*)\\2$", "$1$3"))
                .filter(item -> !item.matches("(?i)ALL|NONE|NIL"))
                .toList();
        for (String item : items) {
            if (!item.matches("(?s)[A-Za-z_]\\w*(=.*)?"))
                throw new IllegalArgumentException("'" + item + "' is not NAME or NAME=VALUE");
        }
        return items;
    }

    /** The environment that {@code --export} leaves of {@code own}. */
    static Map<String, String> export(String text, Map<String, String> own) {
        Map<String, String> environment = new LinkedHashMap<>(own);
        if (!text.matches("(?is)(.*,)?ALL(,.*)?"))
            environment.keySet().removeIf(ALWAYS_EXPORTED.asMatchPredicate().negate());
        for (String item : exported(text)) {
            String[] parts = item.split("=", 2);
            String value = parts.length == 2 ? parts[1] : own.get(item);
            if (value != null) environment.put(parts[0], value);
        }
        return environment;
    }
}
