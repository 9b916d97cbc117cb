package potluck.share.image;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.DigestInputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.zip.GZIPInputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.apache.commons.compress.archivers.tar.TarFile;
import org.apache.commons.compress.compressors.CompressorException;
import org.apache.commons.compress.compressors.CompressorStreamFactory;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.platform.Digests;
import potluck.platform.Json;
import potluck.platform.RawPaths;
import potluck.protocol.BlockInputStream;
import potluck.share.content.Disk;
import potluck.share.content.SafeNames;

/** An OCI layout or what {@code docker save} writes, as a directory or a tar archive. A tar archive that is neither is one root. */
final class Container implements Closeable {
    private static final int MOST_JSON_BYTES = 4 << 20;
    private static final int MOST_NESTING = 4;
    private static final int TAR_BLOCK = 512;
    private static final Map<String, String> ARCHES = Map.of("amd64", "x86_64", "arm64", "aarch64", "386", "i686");

    /**
     * One of its roots.
     *
     * @param arch empty if it does not say
     * @param digests those of its layers once they are unpacked, if it says
     */
    record Variant(String arch, List<String> layers, List<String> digests, Map<String, String> environment) {}

    private record Descriptor(String digest) {}

    /** An index has the first, and an image's manifest the others. */
    private record OciManifest(
            List<Descriptor> manifests, @Nullable Descriptor config, List<Descriptor> layers) {}

    private record DockerManifest(
            @JsonProperty("Config") String config,
            @JsonProperty("Layers") List<String> layers) {}

    private record Settings(@JsonProperty("Env") @Nullable List<String> variables) {}

    private record Digested(@JsonProperty("diff_ids") List<String> digests) {}

    private record Configuration(
            @Nullable String architecture,
            @Nullable String os,
            @Nullable Settings config,
            @Nullable Digested rootfs) {}

    private final Path source;
    // Null for a directory.
    private final @Nullable TarFile tar;
    private final Map<String, TarArchiveEntry> members = new HashMap<>();

    private Container(Path source, @Nullable TarFile tar) {
        this.source = source;
        this.tar = tar;
        if (tar != null)
            tar.getEntries()
                    .forEach(entry -> members.put(
                            Path.of("/")
                                    .resolve(RawPaths.of(entry.getName()))
                                    .normalize()
                                    .toString(),
                            entry));
    }

    static boolean isLayout(Path directory) {
        return Files.isRegularFile(directory.resolve("oci-layout"));
    }

    /** A compressed archive is first unpacked into {@code spare}. */
    static Container open(Path source, Path spare) throws IOException {
        if (Files.isDirectory(source)) return new Container(source, null);
        Path plain = source;
        try (InputStream file = new BufferedInputStream(Files.newInputStream(source))) {
            InputStream in = unpacked(file);
            if (!in.equals(file)) {
                Files.copy(in, spare);
                plain = spare;
            }
        }
        requireWholeTar(plain);
        TarFile tar = new TarFile(plain, ISO_8859_1.name());
        long last = Files.size(plain) - 2 * TAR_BLOCK;
        // Those empty blocks may be the end of a layer in it.
        if (tar.getEntries().stream().anyMatch(entry -> entry.getDataOffset() + entry.getSize() > last)) {
            tar.close();
            throw new EOFException();
        }
        return new Container(plain, tar);
    }

    /** One that was cut off between two files would pass for a smaller one, but for the empty blocks at its end. */
    private static void requireWholeTar(Path file) throws IOException {
        byte[] block = new byte[TAR_BLOCK];
        if (!Disk.readAt(file, 0, block, TAR_BLOCK) || !TarArchiveInputStream.matches(block, TAR_BLOCK))
            throw new IOException("it is neither a tar archive nor a SIF file");
        long size = Files.size(file);
        byte[] end = new byte[2 * TAR_BLOCK];
        if (size % TAR_BLOCK != 0
                || !Disk.readAt(file, size - end.length, end, end.length)
                || !Arrays.equals(end, new byte[end.length])) throw new EOFException();
    }

    /** {@code in} can be marked. */
    private static InputStream unpacked(InputStream in) throws IOException {
        String format;
        try {
            format = CompressorStreamFactory.detect(in);
        } catch (CompressorException e) {
            return in;
        }
        if (format.equals(CompressorStreamFactory.GZIP))
            return new BufferedInputStream(new GZIPInputStream(in, 1 << 16));
        if (!Set.of(CompressorStreamFactory.XZ, CompressorStreamFactory.ZSTANDARD, CompressorStreamFactory.BZIP2)
                .contains(format)) return in;
        throw Failure.cannot(
                        "cannot read the image",
                        "it is compressed with " + format + ", and potluck reads only gzip",
                        "decompress it; or if its layers are compressed, convert it: skopeo copy oci-archive:OLD docker-archive:NEW")
                .exception();
    }

    private boolean has(String name) {
        return tar == null ? Files.exists(source.resolve(name)) : members.containsKey("/" + name);
    }

    private InputStream member(String name) throws IOException {
        if (!SafeNames.isInside(name)) throw new IOException("its path " + name + " leads outside it");
        if (tar == null) return Files.newInputStream(source.resolve(name));
        TarArchiveEntry entry = members.get("/" + name);
        // Docker saves a layer that it has twice as a link.
        if (entry != null && entry.isSymbolicLink())
            entry = members.get(Path.of("/", name)
                    .resolveSibling(entry.getLinkName())
                    .normalize()
                    .toString());
        if (entry == null) throw new NoSuchFileException(name);
        return tar.getInputStream(entry);
    }

    private <T> T json(String name, Class<T> type) throws IOException {
        try (InputStream in = member(name)) {
            return Json.read(in.readNBytes(MOST_JSON_BYTES), type);
        }
    }

    private static String blob(Descriptor descriptor) {
        return "blobs/" + descriptor.digest().replace(':', '/');
    }

    List<Variant> variants() throws IOException {
        List<Variant> variants = new ArrayList<>();
        if (has("oci-layout")) {
            addOci("index.json", 0, variants);
        } else if (has("manifest.json") && !has("etc") && !has("usr")) {
            for (DockerManifest each : json("manifest.json", DockerManifest[].class))
                add(each.config(), each.layers(), variants);
        } else {
            variants.add(new Variant("", List.of(), List.of(), Map.of()));
        }
        return variants.stream().distinct().toList();
    }

    /** Docker saves a whole index, with only the architectures that it has pulled. */
    private void addOci(String name, int nesting, List<Variant> variants) throws IOException {
        if (nesting > MOST_NESTING) throw new IOException("its indexes lead round in a circle");
        OciManifest manifest = json(name, OciManifest.class);
        if (manifest.config() != null)
            add(
                    blob(manifest.config()),
                    manifest.layers().stream().map(Container::blob).toList(),
                    variants);
        for (Descriptor each : manifest.manifests()) {
            if (has(blob(each))) addOci(blob(each), nesting + 1, variants);
        }
    }

    /** What is not for Linux is an attestation, or of no use here. */
    private void add(String configuration, List<String> layers, List<Variant> variants) throws IOException {
        Configuration said = json(configuration, Configuration.class);
        if (!"linux".equals(said.os()) || said.architecture() == null || layers.isEmpty()) return;
        List<String> variables = said.config() == null
                ? List.of()
                : Objects.requireNonNullElse(said.config().variables(), List.of());
        variants.add(new Variant(
                ARCHES.getOrDefault(said.architecture(), said.architecture()),
                layers,
                said.rootfs() == null ? List.of() : said.rootfs().digests(),
                ImageStore.variablesIn(variables.stream())));
    }

    ImageEntry read(Variant variant, ImageWriter writer) throws IOException {
        Layers layers = new Layers(writer);
        if (variant.layers().isEmpty()) {
            try (InputStream in = new BufferedInputStream(Files.newInputStream(source))) {
                layers.add(in);
            }
        }
        for (int i = 0; i < variant.layers().size(); i++) {
            try (DigestInputStream in = new DigestInputStream(
                    unpacked(new BufferedInputStream(member(variant.layers().get(i)))), Digests.newSha256())) {
                // What is skipped is not hashed.
                layers.add(new BlockInputStream() {
                    @Override
                    public int read(byte[] bytes, int offset, int length) throws IOException {
                        return in.read(bytes, offset, length);
                    }
                });
                String digest = "sha256:"
                        + HexFormat.of().formatHex(in.getMessageDigest().digest());
                if (i < variant.digests().size()
                        && variant.digests().get(i).startsWith("sha256:")
                        && !variant.digests().get(i).equals(digest))
                    throw new IOException("its layer " + (i + 1) + " is damaged or cut off");
            }
        }
        return layers.finish();
    }

    @Override
    public void close() throws IOException {
        if (tar != null) tar.close();
    }
}
