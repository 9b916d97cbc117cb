package potluck.submit.course;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import potluck.core.Table;
import potluck.platform.Json;
import potluck.platform.host.SystemFiles;
import potluck.submit.course.Assignment.Case;

/** The marks of all submissions, as a table, as CSV and as Gradescope's results. */
public final class Grades {
    private static final String TABLE = "grades.csv";
    private static final String RESULTS = "results";

    /** Of Gradescope's format. */
    private record Test(
            String name, double score, double maxScore, String status, String output, String outputFormat) {}

    private record Place(String name, double value, String order) {}

    private final class Sheet {
        final String name;
        final List<Mark> marks;

        Sheet(String name, List<Mark> marks) {
            this.name = name;
            this.marks = marks;
        }

        double pointsFor(int index) {
            return marks.get(index).isRight() ? cases.get(index).points() : 0;
        }

        double score() {
            return IntStream.range(0, marks.size()).mapToDouble(this::pointsFor).sum();
        }

        boolean isRight() {
            return marks.stream().allMatch(Mark::isRight);
        }

        boolean isGraded() {
            return marks.stream().noneMatch(mark -> mark.verdict() == Mark.Verdict.NOT_GRADED);
        }

        /** Of the timed cases, or of all if none is. */
        double seconds() {
            return IntStream.range(0, marks.size())
                    .filter(i -> cases.get(i).timed() || cases.stream().noneMatch(Case::timed))
                    .mapToDouble(i -> marks.get(i).seconds())
                    .sum();
        }

        /** Each kind of fault, with its cases unless those are all. */
        String verdict() {
            if (isRight()) return Mark.Verdict.RIGHT.words();
            Map<String, List<String>> faults = new LinkedHashMap<>();
            for (int i = 0; i < marks.size(); i++) {
                if (!marks.get(i).isRight())
                    faults.computeIfAbsent(marks.get(i).verdict().words(), any -> new ArrayList<>())
                            .add(cases.get(i).name());
            }
            return faults.entrySet().stream()
                    .map(fault -> fault.getKey()
                            + (fault.getValue().size() == marks.size()
                                    ? ""
                                    : " (" + String.join(", ", fault.getValue()) + ")"))
                    .collect(Collectors.joining("; "));
        }
    }

    private final List<Case> cases;
    private final List<Sheet> sheets = new ArrayList<>();
    private final List<Sheet> ranking;

    Grades(List<Case> cases, List<HandIn> handIns, Mark[][] marks) {
        this.cases = cases;
        for (int i = 0; i < marks.length; i++)
            sheets.add(new Sheet(handIns.get(i).name(), List.of(marks[i])));
        ranking = sheets.stream()
                .filter(Sheet::isRight)
                .sorted(Comparator.comparingDouble(Sheet::seconds))
                .toList();
    }

    static Path directoryOf(Path output, String name) {
        return output.resolve(RESULTS).resolve(name);
    }

    private double mostPoints() {
        return cases.stream().mapToDouble(Case::points).sum();
    }

    /** Those that the pool has failed to run. */
    public List<String> ungraded() {
        return sheets.stream()
                .filter(sheet -> !sheet.isGraded())
                .map(sheet -> sheet.name)
                .toList();
    }

    public String tables() {
        Table all = new Table("SUBMISSION", "POINTS", "VERDICT");
        sheets.forEach(sheet -> all.row(
                sheet.name,
                (sheet.isGraded() ? Figures.plain(sheet.score()) : "?") + "/" + Figures.plain(mostPoints()),
                sheet.verdict()));
        Table places = new Table("PLACE", "SUBMISSION", "SECONDS");
        for (int i = 0; i < ranking.size(); i++)
            places.row(
                    i + 1, ranking.get(i).name, Figures.seconds(ranking.get(i).seconds()));
        return all.text() + (ranking.isEmpty() ? "" : "\n" + places.text());
    }

    /** Gives the new name of an earlier table, if that may have submissions that this one lacks. */
    public Optional<Path> setAsideEarlier(Path output) throws IOException {
        List<Path> own =
                sheets.stream().map(sheet -> directoryOf(output, sheet.name)).toList();
        Path table = output.resolve(TABLE);
        if (!Files.exists(table) || own.containsAll(SystemFiles.list(output.resolve(RESULTS)))) return Optional.empty();
        Path kept = Stream.iterate(1, number -> number + 1)
                .map(number -> output.resolve("grades-" + number + ".csv"))
                .filter(Files::notExists)
                .findFirst()
                .orElseThrow();
        return Optional.of(Files.move(table, kept));
    }

    public void write(Path output) throws IOException {
        Csv csv = new Csv();
        List<Object> headings =
                new ArrayList<>(List.of("submission", "points", "max_points", "verdict", "place", "seconds"));
        cases.forEach(test -> headings.addAll(List.of(test.name(), test.name() + " seconds", test.name() + " detail")));
        csv.row(headings);
        for (Sheet sheet : sheets) {
            List<Object> row = new ArrayList<>(
                    List.of(sheet.name, sheet.isGraded() ? sheet.score() : "", mostPoints(), sheet.verdict()));
            row.addAll(sheet.isRight() ? List.of(ranking.indexOf(sheet) + 1, sheet.seconds()) : List.of("", ""));
            sheet.marks.forEach(mark -> row.addAll(List.of(
                    mark.verdict().words(), mark.seconds(), mark.detail().replaceAll("\\s*\n\\s*", " | "))));
            csv.row(row);
            // A score that the pool is to blame for must not reach a student.
            Path results = directoryOf(output, sheet.name).resolve("results.json");
            if (sheet.isGraded()) Files.writeString(results, Json.pretty(resultsOf(sheet)) + "\n");
            else Files.deleteIfExists(results);
        }
        Files.writeString(output.resolve(TABLE), csv.text());
    }

    private Map<String, Object> resultsOf(Sheet sheet) {
        Map<String, Object> results = new LinkedHashMap<>();
        results.put("score", sheet.score());
        results.put(
                "tests",
                IntStream.range(0, cases.size())
                        .mapToObj(i -> new Test(
                                cases.get(i).name(),
                                sheet.pointsFor(i),
                                cases.get(i).points(),
                                sheet.marks.get(i).isRight() ? "passed" : "failed",
                                (sheet.marks.get(i).verdict().words() + "\n"
                                                + sheet.marks.get(i).detail())
                                        .strip(),
                                "text"))
                        .toList());
        if (sheet.isRight())
            results.put(
                    "leaderboard",
                    List.of(new Place("Seconds", Double.parseDouble(Figures.seconds(sheet.seconds())), "asc")));
        return results;
    }
}
