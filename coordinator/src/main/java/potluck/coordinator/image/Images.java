package potluck.coordinator.image;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.commons.collections4.map.LRUMap;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.NodeId;
import potluck.core.Text;
import potluck.mesh.identity.PolicyStore;
import potluck.mesh.membership.Roster;
import potluck.mesh.network.Routes;
import potluck.mpi.Elf;
import potluck.platform.Causes;
import potluck.platform.FullDisk;
import potluck.platform.RawPaths;
import potluck.platform.Resources;
import potluck.platform.state.Home;
import potluck.platform.time.Scheduler;
import potluck.protocol.files.FileService;
import potluck.protocol.spec.Image;
import potluck.share.Share;
import potluck.share.image.ImageFiles;
import potluck.share.image.ImageStore;
import potluck.share.pieces.Source;

/** The bytes of this node's own images and of the pool's offers. It passes those of offers on to any member. Any thread may call it. */
public final class Images {
    private static final int KEPT_OPEN = 4;

    private final Scheduler scheduler;
    private final Roster roster;
    private final Routes routes;
    private final Share share;
    private final Function<NodeId, Source> sources;
    private final ImageStore store;
    private final Map<String, PoolPieces> pieces = new ConcurrentHashMap<>();
    private final Map<List<String>, ImageFiles> open = Collections.synchronizedMap(new LRUMap<>(KEPT_OPEN, 1));
    private final Set<String> served = ConcurrentHashMap.newKeySet();
    private volatile Consumer<ImageStore.Stored> onChange = stored -> {};

    public Images(
            Scheduler scheduler,
            Home home,
            Roster roster,
            Routes routes,
            PolicyStore policy,
            Share share,
            Function<NodeId, Source> sources) {
        this.scheduler = scheduler;
        this.roster = roster;
        this.routes = routes;
        this.share = share;
        this.sources = sources;
        store = new ImageStore(
                home.cacheDir().resolve("images"),
                home.secrets(),
                scheduler,
                head -> Elf.of(head).map(Elf::arch),
                () -> policy.current().offers().stream().map(Image::id).collect(Collectors.toSet()));
        // One that has been withdrawn may still have jobs.
        store.all().stream()
                .filter(ImageStore.Stored::wasOffered)
                .forEach(stored -> serve(stored.image().named("", roster.self().id())));
        policy.onChange(changed -> changed.offers().forEach(this::serve));
        policy.current().offers().forEach(this::serve);
    }

    ImageStore store() {
        return store;
    }

    /** {@code hearer} is told of an offer of this node's whose files are no longer as they were. */
    void onChange(Consumer<ImageStore.Stored> hearer) {
        onChange = hearer;
    }

    private void serve(Image image) {
        if (!served.add(image.id())) return;
        var unused = share.offerSoftware(image.id(), (path, index) -> piece(() -> files(image), path, index));
        if (!isOwn(image))
            unused = share.offerSoftware(
                    image.id() + PoolPieces.ONLY_CACHED,
                    (path, index) -> piece(
                            () -> open(
                                    image, PoolPieces.ONLY_CACHED, () -> ImageFiles.of(image, piecesOf(image)::cached)),
                            path,
                            index));
    }

    private static @Nullable ByteBuffer piece(Supplier<ImageFiles> files, String path, int index) throws IOException {
        try {
            return files.get().served(failure -> {}).piece(path, index);
        } catch (FailureException e) {
            return null;
        }
    }

    private boolean isOwn(Image image) {
        return image.offeredBy() == null
                || image.offeredBy().equals(roster.self().id());
    }

    private PoolPieces piecesOf(Image image) {
        return pieces.computeIfAbsent(
                image.id(), any -> new PoolPieces(image, scheduler, roster, routes, share, sources));
    }

    private ImageFiles open(Image image, String use, Supplier<ImageFiles> opening) {
        return open.computeIfAbsent(List.of(image.id(), image.name(), use), any -> opening.get());
    }

    /** Fails if it was this node's, and has been deleted. */
    public ImageFiles files(Image image) {
        return open(image, "", () -> isOwn(image) ? own(image) : ImageFiles.of(image, piecesOf(image)::fetched));
    }

    private ImageFiles own(Image image) {
        String remedy = image.offeredBy() == null ? "submit the job again" : "run `potluck offer` again";
        ImageStore.Stored stored = store.find(image.id())
                .orElseThrow(() -> Failure.cannot(
                                "cannot read " + image.name(), "it is no longer in this node's cache", remedy)
                        .exception());
        return store.open(stored, path -> {
            // What was unpacked has been damaged.
            if (stored.stamp() != null) store.delete(image.id());
            if (image.offeredBy() != null) onChange.accept(stored);
            return Failure.cannot(
                    "cannot read " + path + " of " + image.name(),
                    "it has changed since the job was submitted",
                    "submit the job again");
        });
    }

    /** For the nodes of one job, who get its pieces by {@code key} until {@code until} is closed. */
    public FileService serve(Image image, String key, Resources until, Consumer<Failure> onFailure) {
        ImageFiles.Served software = files(image).served(onFailure);
        until.add(share.offerSoftware(key, software));
        return software;
    }

    /** The images in an archive or directory of the user's. {@code say} hears how far it has come. */
    List<ImageStore.Stored> read(String word, Path source, Path home, Predicate<String> wanted, Consumer<String> say) {
        String problem = "cannot use the image " + word;
        if (!Files.exists(source))
            throw Failure.usage(
                            problem,
                            "there is no such offer, file or directory",
                            "check the name with `potluck offer --list`; an image in a registry must first be saved, as with `docker save`")
                    .exception();
        Path real = RawPaths.real(source);
        if (home.startsWith(real))
            throw Failure.usage(
                            problem,
                            "other people's machines could read your whole home directory",
                            "name the directory that holds the image's bin and usr")
                    .exception();
        if (!Files.isDirectory(real) && !Files.isRegularFile(real))
            throw Failure.usage(problem, "it is a pipe or a device", "save it in a file, and name that")
                    .exception();
        Set<String> others = new TreeSet<>();
        List<ImageStore.Stored> found = unpack(word, real, wanted, others::add, say);
        if (!found.isEmpty()) return found;
        String own = roster.self().machine().arch();
        throw Failure.cannot(
                        problem,
                        "it is for " + String.join(" and ", others) + ", and this machine is " + own,
                        "get it for " + own + ", or submit the job from a node of its kind")
                .exception();
    }

    /** One more of the images in a {@code source} that has been read. */
    Optional<Image> readIfFor(String word, Path source, String arch, Consumer<String> say) {
        return unpack(word, RawPaths.real(source), arch::equals, any -> {}, say).stream()
                .map(ImageStore.Stored::image)
                .findFirst();
    }

    private List<ImageStore.Stored> unpack(
            String word, Path real, Predicate<String> wanted, Consumer<String> unwanted, Consumer<String> say) {
        try {
            return store.of(real, roster.self().machine().arch(), wanted, unwanted, progress(word, say));
        } catch (IOException | IllegalArgumentException e) {
            boolean isCut = e instanceof EOFException || e instanceof NoSuchFileException;
            throw Failure.cannot(
                            "cannot use the image " + word,
                            isCut ? "it is cut off, or a part of it is missing" : Causes.of(e),
                            FullDisk.whyFull(real).isPresent()
                                    ? "make room on this machine's disk"
                                    : "copy or build it again")
                    .exception();
        }
    }

    /** It says nothing of what takes only a moment. */
    LongConsumer progress(String what, Consumer<String> say) {
        AtomicLong total = new AtomicLong();
        AtomicLong nextAt = new AtomicLong(scheduler.millis() + 1000);
        return bytes -> {
            total.addAndGet(bytes);
            if (scheduler.millis() < nextAt.get()) return;
            nextAt.set(scheduler.millis() + 5000);
            say.accept("reading " + what + ", which is needed only once: " + Text.size(total.get()) + " so far");
        };
    }
}
