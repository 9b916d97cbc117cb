package potluck.share.image;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.apache.commons.compress.archivers.tar.TarConstants;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.platform.Digests;
import potluck.platform.time.Clock;
import potluck.share.content.Disk;
import potluck.share.content.SafeNames;

class ImageStoreTest {
    @TempDir
    Path temp;

    private record Member(String name, byte kind, String text) {}

    private static Member file(String name, String text) {
        return new Member(name, TarConstants.LF_NORMAL, text);
    }

    private static Member link(String name, String target) {
        return new Member(name, TarConstants.LF_SYMLINK, target);
    }

    private static Member hardLink(String name, String target) {
        return new Member(name, TarConstants.LF_LINK, target);
    }

    /** A character of a file's text is one byte. */
    private static String tar(Member... members) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (TarArchiveOutputStream out = new TarArchiveOutputStream(bytes, UTF_8.name())) {
            for (Member member : members) {
                TarArchiveEntry entry = new TarArchiveEntry(member.name(), member.kind(), true);
                boolean isFile = member.kind() == TarConstants.LF_NORMAL;
                if (isFile) entry.setSize(member.text().length());
                else entry.setLinkName(member.text());
                out.putArchiveEntry(entry);
                if (isFile) out.write(member.text().getBytes(ISO_8859_1));
                out.closeArchiveEntry();
            }
        }
        return bytes.toString(ISO_8859_1);
    }

    private static String configuration(String arch, String... layers) {
        String digests = Stream.of(layers)
                .map(layer -> "\"sha256:" + HexFormat.of().formatHex(Digests.sha256(layer.getBytes(ISO_8859_1))) + "\"")
                .collect(Collectors.joining(","));
        return "{\"os\":\"linux\",\"architecture\":\"" + arch
                + "\",\"config\":{\"Env\":[\"A=b=c\",\"HOME=/root\"]},\"rootfs\":{\"diff_ids\":[" + digests + "]}}";
    }

    private static String docker(String first, String second) throws IOException {
        return tar(
                file("2.tar", second),
                file("1.tar", first),
                file("c.json", configuration("amd64", first, second)),
                file("manifest.json", "[{\"Config\":\"c.json\",\"Layers\":[\"1.tar\",\"2.tar\"]}]"));
    }

    private ImageStore store() {
        return new ImageStore(temp.resolve("store"), List.of(), Clock.machine(), head -> Optional.empty(), Set::of);
    }

    private List<ImageStore.Stored> read(Path source) throws IOException {
        return store().of(source, "x86_64", any -> true, any -> {}, bytes -> {});
    }

    private List<ImageStore.Stored> read(String archive) throws IOException {
        return read(Files.writeString(Files.createTempFile(temp, "image", ".tar"), archive, ISO_8859_1));
    }

    private Map<String, String> contentsOf(ImageStore.Stored stored) throws IOException {
        Map<String, String> found = new TreeMap<>();
        addAll(store().open(stored, path -> Failure.cannot("changed", path, "")), "", found);
        return found;
    }

    private static void addAll(ImageFiles files, String directory, Map<String, String> found) throws IOException {
        for (ImageEntry entry : files.list(directory)) {
            String path = SafeNames.child(directory, entry.name());
            if (entry.status().isDirectory()) addAll(files, path, found);
            else if (entry.status().isLink()) found.put(path, "-> " + entry.target());
            else found.put(path, new String(files.open(path, entry).readAllBytes(), ISO_8859_1));
        }
    }

    @Test
    void laterLayersReplaceRemoveAndFollowLinksWithinTheImage() throws IOException {
        String large = "0123456789".repeat(60_000);
        String first = tar(
                file("usr/lib/a", "old"),
                file("usr/lib/gone", "x"),
                link("lib", "/usr/lib"),
                file("opt/deep/old", "x"),
                file("größe", large));
        String second = tar(
                file("./lib/a", "new"),
                file("usr/lib/.wh.gone", ""),
                file("opt/deep/new", "y"),
                file("opt/.wh..wh..opq", ""),
                hardLink("same", "größe"));
        ImageStore.Stored stored = read(docker(first, second)).get(0);
        assertThat(contentsOf(stored))
                .isEqualTo(Map.of(
                        "usr/lib/a", "new", "lib", "-> /usr/lib", "opt/deep/new", "y", "größe", large, "same", large));
        assertThat(stored.image().environment()).isEqualTo(Map.of("A", "b=c"));
    }

    @Test
    void anIndexGivesAnImageForEachArchitectureThatItHas() throws IOException {
        List<Member> members = new ArrayList<>(
                List.of(
                        file("oci-layout", "{}"),
                        file("index.json", "{\"manifests\":[{\"digest\":\"sha256:all\"}]}"),
                        file(
                                "blobs/sha256/all",
                                "{\"manifests\":[{\"digest\":\"sha256:amd64\"},{\"digest\":\"sha256:arm64\"},{\"digest\":\"sha256:notpulled\"}]}")));
        for (String arch : List.of("amd64", "arm64")) {
            String layer = tar(file("arch", arch));
            members.add(file("blobs/sha256/l" + arch, layer));
            members.add(file("blobs/sha256/c" + arch, configuration(arch, layer)));
            members.add(file(
                    "blobs/sha256/" + arch,
                    "{\"config\":{\"digest\":\"sha256:c" + arch + "\"},\"layers\":[{\"digest\":\"sha256:l" + arch
                            + "\"}]}"));
        }
        Map<String, Map<String, String>> byArch = new TreeMap<>();
        for (ImageStore.Stored each : read(tar(members.toArray(Member[]::new))))
            byArch.put(each.image().arch(), contentsOf(each));
        assertThat(byArch).isEqualTo(Map.of("x86_64", Map.of("arch", "amd64"), "aarch64", Map.of("arch", "arm64")));
    }

    @Test
    void whatLeadsOutsideIsRefusedAndWritesNothing() throws IOException {
        Path outside = Files.writeString(temp.resolve("outside"), "mine");
        for (Member member : List.of(
                file("a/../../outside", "x"),
                link("a/b", "../../outside"),
                hardLink("a", "../outside"),
                hardLink("a", outside.toString())))
            assertThatThrownBy(() -> read(tar(member))).as(member.toString()).hasMessageContaining("leads outside");
        assertThat(temp.resolve("store")).isEmptyDirectory();
        // An absolute link begins at the image's own top.
        assertThat(contentsOf(read(tar(link("a", temp.toString()), file("a/outside", "x")))
                        .get(0)))
                .containsEntry(outside.toString().substring(1), "x");
        assertThat(outside).hasContent("mine");
    }

    @Test
    void anArchiveThatIsCutOffAnywhereOrDamagedIsRefused() throws IOException {
        String layer = tar(file("a", "first"), file("b", "second"));
        for (String archive : List.of(layer, docker(layer, tar(file("c", "third"))))) {
            int needed = archive.replaceFirst("\0+$", "").length();
            for (int length = 0; length <= needed + 256; length += 256) {
                String cut = archive.substring(0, length);
                assertThatThrownBy(() -> read(cut)).as("%d bytes", length).isInstanceOf(IOException.class);
            }
        }
        assertThatThrownBy(() -> read(docker(layer, layer).replace("second", "Second")))
                .hasMessageContaining("damaged");
        assertThat(temp.resolve("store")).isEmptyDirectory();
    }

    @Test
    void aDirectoryKeepsItsSecretsAndShowsItsChanges() throws IOException {
        Path root = Files.createDirectories(temp.resolve("root/etc")).resolveSibling("");
        Files.createDirectories(root.resolve("app/.ssh"));
        Files.writeString(root.resolve("app/.ssh/key"), "secret");
        Disk.chmod(Files.writeString(root.resolve("etc/shadow"), "secret"), 0600);
        Disk.chmod(Files.writeString(root.resolve("app/own"), "one"), 0600);
        ImageStore.Stored first = read(root).get(0);
        assertThat(contentsOf(first)).isEqualTo(Map.of("app/own", "one"));
        assertThat(read(root).get(0).image()).isEqualTo(first.image());

        Files.writeString(root.resolve("app/own"), "two");
        assertThatThrownBy(() -> contentsOf(first)).isInstanceOf(FailureException.class);
        assertThat(contentsOf(read(root).get(0))).isEqualTo(Map.of("app/own", "two"));
    }
}
