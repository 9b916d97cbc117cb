package potluck.coordinator.watch;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import potluck.coordinator.plan.JobSource;
import potluck.coordinator.plan.Submission;
import potluck.core.FailureException;
import potluck.core.ranks.RankState;
import potluck.core.ranks.RankState.Place;
import potluck.mpi.Elf;
import potluck.mpi.Inspection;
import potluck.mpi.Program;
import potluck.mpi.SystemRoot;
import potluck.node.process.Sandbox;
import potluck.platform.RawPaths;
import potluck.platform.host.Commands;
import potluck.share.Share;

/** Turns ranks' addresses into files and lines, with {@code addr2line} on this machine's copies of their programs. */
final class SourceLines {
    private static final int MAX_KNOWN = 20_000;
    private static final int MAX_MODULES_AT_ONCE = 8;
    private static final int MAX_ADDRESSES_AT_ONCE = 2000;
    private static final Duration TIMEOUT = Duration.ofSeconds(3);
    private static final Pattern LINE = Pattern.compile("(?:.*/)?([^/?]+:[1-9]\\d*)( .*)?");
    private static final Pattern NOT_THE_USERS = Pattern.compile(
            "(lib(c|m|mpi\\w*|open-\\w+|uc[mpst]|pmix|python[\\d.]*|gfortran)|mca_\\w+)\\.so.*|python[\\d.]*");

    /** Either may be empty. */
    record Source(String function, String line) {
        static final Source UNKNOWN = new Source("", "");
    }

    private final JobSource source;
    private final long startedAtMillis;
    private final Map<Place, Source> known = new ConcurrentHashMap<>();

    SourceLines(JobSource source, long startedAtMillis) {
        this.startedAtMillis = startedAtMillis;
        this.source = source;
    }

    static String baseName(String path) {
        return path.substring(path.lastIndexOf('/') + 1);
    }

    /** Blocks while it looks up the places of these that are new. */
    synchronized void learn(Collection<RankState> ranks) {
        if (known.size() > MAX_KNOWN) known.clear();
        try {
            lookUp(ranks);
        } catch (FailureException e) {
            // The tool is an offer's, which no node has now. Addresses must do.
        }
    }

    private void lookUp(Collection<RankState> ranks) {
        Optional<Path> tool = tool();
        if (tool.isEmpty()) return;
        Map<String, List<Place>> byModule = ranks.stream()
                .flatMap(RankState::places)
                .filter(place -> place.line() == 0
                        && !known.containsKey(place)
                        && !NOT_THE_USERS.matcher(baseName(place.module())).matches())
                .distinct()
                .limit(MAX_ADDRESSES_AT_ONCE)
                .collect(Collectors.groupingBy(Place::module));
        byModule.entrySet().stream().limit(MAX_MODULES_AT_ONCE).forEach(module -> {
            module.getValue().forEach(place -> known.put(place, Source.UNKNOWN));
            fileOf(module.getKey()).ifPresent(file -> lookUp(tool.get(), file, module.getValue()));
        });
    }

    /** A sealed job's programs are not the user's, so no tool reads them outside the sandbox. */
    private boolean isSealed() {
        return source.request().spec().files().sealed();
    }

    private Optional<Path> tool() {
        if (isSealed()) return Optional.empty();
        try {
            return source.request()
                    .system()
                    .find(
                            "addr2line",
                            source.request().origin().environment().getOrDefault("PATH", "") + ":"
                                    + Commands.SYSTEM_PATH);
        } catch (FailureException e) {
            return Optional.empty();
        }
    }

    /** On a worker, the file has another path. One that has been compiled again would give wrong lines. */
    private Optional<Path> fileOf(String module) {
        return source.ifReadable().flatMap(submission -> fileOf(module, submission));
    }

    private Optional<Path> fileOf(String module, Submission submission) {
        Inspection inspection = submission.inspection();
        String name = baseName(module);
        Stream<Path> programs = Stream.concat(Stream.of(inspection.program()), inspection.others().stream())
                .filter(program -> baseName(program.word()).equals(name))
                .map(Program::file);
        Stream<Path> named = inspection.binaries().entrySet().stream()
                .flatMap(binary ->
                        Stream.concat(Stream.of(binary.getKey()), binary.getValue().found().values().stream()))
                .filter(file -> baseName(RawPaths.text(file)).equals(name));
        Path directory = submission.request().origin().directory();
        Stream<Path> others = Stream.of(module.replaceFirst("^" + Sandbox.ROOT + "/" + Share.WORK + "/", ""))
                .filter(path -> path.indexOf('\0') < 0)
                .map(path -> RawPaths.resolve(directory, path));
        // In a mixed job, one name stands for two builds, and so does a path of the image's.
        Stream<Path> candidates = submission.request().spec().otherKind().isPresent()
                ? others.filter(file -> !inspection.system().holds(file))
                : Stream.of(programs, named, others).flatMap(files -> files);
        return candidates
                .filter(file -> Elf.read(inspection.system(), file).isPresent())
                .findFirst()
                .filter(file -> file.toFile().lastModified() <= startedAtMillis);
    }

    /** It prints each address, then a function and a line for it and for each function that it was inlined into. */
    private void lookUp(Path tool, Path file, List<Place> places) {
        List<String> command = new ArrayList<>(List.of(tool.toString(), "-a", "-f", "-i", "-C", "-e", file.toString()));
        places.forEach(place -> command.add("0x" + Long.toHexString(place.offset())));
        String[] answers = source.request()
                .system()
                .run(SystemRoot.helper(command, Map.of()).build(), null, TIMEOUT)
                .output()
                .split("(?m)^0x[0-9a-f]+$\n", -1);
        for (int i = 1; i < answers.length && i <= places.size(); i++) {
            List<String> lines = answers[i].lines().toList();
            int at = 0;
            while (at + 3 < lines.size() && lines.get(at + 1).contains("/include/")) at += 2;
            if (at + 1 >= lines.size()) continue;
            Matcher line = LINE.matcher(lines.get(at + 1));
            known.put(
                    places.get(i - 1),
                    new Source(lines.get(at).replace("??", ""), line.matches() ? line.group(1) : ""));
        }
    }

    Source sourceOf(Place place) {
        return place.line() > 0
                ? new Source("", baseName(place.module()) + ":" + place.line())
                : known.getOrDefault(place, Source.UNKNOWN);
    }

    /** As exact as it is known, or empty. */
    String where(Place place) {
        Source source = sourceOf(place);
        if (!source.line().isEmpty() || place.module().isEmpty()) return source.line();
        String address = baseName(place.module()) + "+0x" + Long.toHexString(place.offset());
        return source.function().isEmpty() ? address : source.function() + " (" + address + ")";
    }

    /** What would give lines, if none of these has one. */
    Optional<String> adviceFor(Stream<Place> places) {
        List<Place> all = places.filter(place -> !place.module().isEmpty()).toList();
        if (all.isEmpty()
                || isSealed()
                || all.stream().anyMatch(place -> !sourceOf(place).line().isEmpty())) return Optional.empty();
        return Optional.of(
                tool().isEmpty()
                        ? "to see files and lines, install addr2line (sudo apt install binutils)"
                        : "to see files and lines, compile with -g");
    }
}
