package potluck.share.image;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.platform.Digests;
import potluck.platform.Quietly;
import potluck.platform.RawPaths;
import potluck.platform.host.SystemFiles;
import potluck.platform.state.Home;
import potluck.platform.state.StateFile;
import potluck.platform.time.Clock;
import potluck.protocol.spec.Image;
import potluck.share.content.Content;
import potluck.share.content.Disk;
import potluck.share.content.SafeNames;
import potluck.share.content.Stamp;

/** The images that this node has made. One that is not offered goes when another is made, if no job has had it for two weeks. Any thread may call it. */
public final class ImageStore {
    private static final String DATA = "data";
    private static final String RECORD = "image.json";
    private static final String DRAFT = "draft";
    private static final Duration KEPT_FOR = Duration.ofDays(14);
    private static final Pattern OF_A_SESSION = Pattern.compile("HOME|PWD|TMPDIR|SHLVL|_|PS1|PROMPT_COMMAND|HOSTNAME");

    /**
     * An image on this machine's disk.
     *
     * @param source the archive or directory that it was made from
     * @param stamp that of an archive
     * @param tops for this machine's system, the directories that it has
     * @param place where its top listing begins
     * @param wasOffered whether members may ask for its pieces
     */
    public record Stored(
            Image image, Path source, @Nullable Stamp stamp, List<String> tops, long place, boolean wasOffered) {}

    /** Tells an image's architecture from the first bytes of one of its files. */
    public interface Headers {
        Optional<String> archOf(byte[] head);
    }

    private interface Reading {
        ImageEntry into(ImageWriter writer, Path draft) throws IOException;
    }

    private final Path directory;
    private final List<Path> secrets;
    private final Clock clock;
    private final Headers headers;
    private final Supplier<Set<String>> offered;
    // One at a time, so that two jobs with one new archive read it once.
    private final Object making = new Object();

    /** {@code offered} gives the ids of those that must stay. */
    public ImageStore(Path directory, List<Path> secrets, Clock clock, Headers headers, Supplier<Set<String>> offered) {
        this.directory = directory;
        this.secrets = secrets;
        this.clock = clock;
        this.headers = headers;
        this.offered = offered;
        SystemFiles.list(directory).stream()
                .filter(each -> each.getFileName().toString().startsWith(DRAFT))
                .forEach(Quietly::deleteTree);
    }

    /** From words of the form NAME=VALUE. */
    public static Map<String, String> variablesIn(Stream<String> words) {
        Map<String, String> variables = new TreeMap<>();
        words.filter(word -> word.matches("(?s)[A-Za-z_]\\w*=[^\\x00]*"))
                .map(word -> word.split("=", 2))
                .filter(parts -> !OF_A_SESSION.matcher(parts[0]).matches())
                .forEach(parts -> variables.put(parts[0], parts[1]));
        return variables;
    }

    public Optional<Stored> find(String id) {
        return StateFile.readIfSound(directory.resolve(id).resolve(RECORD), Stored.class);
    }

    /** The one that was used last comes first. */
    public List<Stored> all() {
        return SystemFiles.list(directory).stream()
                .sorted(Comparator.comparingLong(each -> -each.toFile().lastModified()))
                .flatMap(each -> find(each.getFileName().toString()).stream())
                .toList();
    }

    /** It counts as a use. {@code onChange} hears of a file that is no longer as it was, and gives the failure. */
    public ImageFiles open(Stored stored, Function<String, Failure> onChange) {
        Path folder = directory.resolve(stored.image().id());
        touch(stored.image().id());
        return open(
                folder,
                stored.source(),
                ImageEntry.top(Content.fromJson(stored.image().listing()), stored.place()),
                onChange);
    }

    private static ImageFiles open(Path folder, Path source, ImageEntry top, Function<String, Failure> onChange) {
        return new ImageFiles(top, (path, entry, index) -> {
            byte[] piece = new byte[entry.content().pieceLength(index)];
            boolean isInSource = entry.place() == ImageEntry.IN_SOURCE;
            Path file = !isInSource
                    ? folder.resolve(DATA)
                    : RawPaths.resolve(
                            Files.isDirectory(folder.resolve("root")) ? folder.resolve("root") : source, path);
            long offset = Math.max(0, entry.place()) + (long) index * Content.PIECE_BYTES;
            if (Files.isRegularFile(file)
                    && Disk.readAt(file, offset, piece, piece.length)
                    && entry.content().hasPiece(index, piece)) return piece;
            throw onChange.apply("/" + path).exception();
        });
    }

    /** It counts as a use. */
    public void touch(String id) {
        var unused = directory.resolve(id).toFile().setLastModified(clock.wallMillis());
    }

    public void put(Stored stored) throws IOException {
        StateFile.write(directory.resolve(stored.image().id()).resolve(RECORD), stored);
    }

    /** It is made anew when it is next wanted. */
    public void delete(String id) {
        Quietly.deleteTree(directory.resolve(id));
    }

    /** Of this machine's system, which is {@code tops} in its top directory. */
    public Stored ofSystem(List<String> tops, String arch, LongConsumer progress) throws IOException {
        synchronized (making) {
            return ofTree(Path.of("/"), tops, arch, progress);
        }
    }

    /**
     * One for each architecture that {@code source} has and that is wanted. If it does not show its architecture, that is {@code usual}.
     *
     * @param unwanted hears of the others
     */
    public List<Stored> of(
            Path source, String usual, Predicate<String> wanted, Consumer<String> unwanted, LongConsumer progress)
            throws IOException {
        synchronized (making) {
            List<Stored> all = Files.isDirectory(source) && !Container.isLayout(source)
                    ? List.of(ofTree(source, List.of(), usual, progress))
                    : ofArchive(source, usual, wanted, unwanted, progress);
            all.stream()
                    .map(each -> each.image().arch())
                    .filter(wanted.negate())
                    .forEach(unwanted);
            return all.stream().filter(each -> wanted.test(each.image().arch())).toList();
        }
    }

    private Stored ofTree(Path source, List<String> tops, String usual, LongConsumer progress) throws IOException {
        Stored before = all().stream()
                .filter(each -> each.source().equals(source) && each.stamp() == null && isSound(each))
                .findFirst()
                .orElse(null);
        ImageFiles earlier = before == null ? null : open(before, ImageStore::damaged);
        return make(
                source,
                null,
                tops,
                tops.isEmpty() ? "" : usual,
                usual,
                Map.of(),
                progress,
                (writer, draft) -> new TreeReader(source, tops, secrets, earlier, writer).read());
    }

    /** The top listing is the last thing in its file. */
    private boolean isSound(Stored stored) {
        return directory.resolve(stored.image().id()).resolve(DATA).toFile().length()
                == stored.place() + Content.fromJson(stored.image().listing()).size();
    }

    private static Failure damaged(String path) {
        return Failure.cannot("cannot read an image", path + " has changed while it was read", "try again");
    }

    private List<Stored> ofArchive(
            Path source, String usual, Predicate<String> wanted, Consumer<String> unwanted, LongConsumer progress)
            throws IOException {
        Stamp stamp = Stamp.ofTarget(Files.isDirectory(source) ? source.resolve("index.json") : source);
        List<Stored> known = all().stream()
                .filter(each -> each.source().equals(source) && stamp.equals(each.stamp()) && isSound(each))
                .toList();
        // Only whoever wants another architecture too must look into it again.
        if (!wanted.test("")
                && known.stream().anyMatch(each -> wanted.test(each.image().arch()))) {
            known.forEach(each -> touch(each.image().id()));
            return known;
        }
        if (SifFile.isOne(source))
            return !known.isEmpty()
                    ? known
                    : List.of(make(
                            source,
                            stamp,
                            List.of(),
                            "",
                            usual,
                            Map.of(),
                            progress,
                            (writer, draft) -> new TreeReader(
                                            SifFile.unpack(source, draft), List.of(), List.of(), null, writer)
                                    .read()));
        Home.makePrivate(directory);
        Path spare = directory.resolve(DRAFT + Digests.randomHex(6));
        try (Container container = Container.open(source, spare)) {
            List<Stored> made = new ArrayList<>();
            List<Container.Variant> variants = container.variants();
            if (variants.isEmpty()) throw new IOException("it holds no image for Linux");
            for (Container.Variant variant : variants) {
                if (!variant.arch().isEmpty() && !wanted.test(variant.arch())) unwanted.accept(variant.arch());
                else if (variants.stream()
                                .filter(other -> other.arch().equals(variant.arch()))
                                .count()
                        > 1)
                    throw Failure.cannot(
                                    "cannot choose an image in " + source,
                                    "it holds several for " + variant.arch(),
                                    "save one image in an archive of its own")
                            .exception();
                else
                    made.add(make(
                            source,
                            stamp,
                            List.of(),
                            variant.arch(),
                            usual,
                            variant.environment(),
                            progress,
                            (writer, draft) -> container.read(variant, writer)));
            }
            return made;
        } finally {
            Files.deleteIfExists(spare);
        }
    }

    /** {@code arch} is empty unless it is known. */
    private Stored make(
            Path source,
            @Nullable Stamp stamp,
            List<String> tops,
            String arch,
            String usual,
            Map<String, String> environment,
            LongConsumer progress,
            Reading reading)
            throws IOException {
        Home.makePrivate(directory);
        Path draft = Files.createTempDirectory(directory, DRAFT);
        try {
            ImageEntry top;
            try (ImageWriter writer = new ImageWriter(draft.resolve(DATA), progress)) {
                top = reading.into(writer, draft);
            }
            String id = top.content().id().substring(0, 24);
            String found = arch.isEmpty()
                    ? archOf(open(draft, source, top, ImageStore::damaged)).orElse(usual)
                    : arch;
            Optional<Stored> same = find(id).filter(this::isSound);
            if (same.isEmpty()) {
                delete(id);
                Files.move(draft, directory.resolve(id));
            }
            Stored stored = new Stored(
                    new Image(id, "", found, top.content().toJson(), environment, null),
                    source,
                    stamp,
                    tops,
                    top.place(),
                    same.filter(Stored::wasOffered).isPresent());
            if (!same.equals(Optional.of(stored))) put(stored);
            touch(id);
            deleteUnused();
            return stored;
        } finally {
            Quietly.deleteTree(draft);
        }
    }

    private Optional<String> archOf(ImageFiles files) throws IOException {
        for (String folder : List.of("usr/bin", "bin", "")) {
            for (ImageEntry entry : files.list(folder)) {
                if (!entry.status().isFile()) continue;
                try (InputStream in = files.open(SafeNames.child(folder, entry.name()), entry)) {
                    Optional<String> arch = headers.archOf(in.readNBytes(64));
                    if (arch.isPresent()) return arch;
                }
            }
        }
        return Optional.empty();
    }

    private void deleteUnused() {
        Set<String> staying = offered.get();
        SystemFiles.list(directory).stream()
                .filter(each -> !staying.contains(each.getFileName().toString())
                        && each.toFile().lastModified() < clock.wallMillis() - KEPT_FOR.toMillis())
                .forEach(Quietly::deleteTree);
    }
}
