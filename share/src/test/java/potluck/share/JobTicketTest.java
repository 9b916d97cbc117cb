package potluck.share;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import potluck.share.content.Content;
import potluck.share.content.JobTicket;
import potluck.share.content.Manifest;
import potluck.share.content.Timeouts;

class JobTicketTest extends ShareFixture {
    private final ObjectMapper json = new ObjectMapper();
    private JobTicket ticket;
    private ObjectNode tree;

    @BeforeEach
    void publish() throws IOException {
        Path lab = Files.createDirectory(temp.resolve("lab"));
        ticket = node("ash", ROOMY, lab, Timeouts.DEFAULT).submit(cwd).ticket();
        tree = json.valueToTree(ticket);
    }

    @Test
    void survivesJsonWithFieldsFromTheFuture() throws IOException {
        for (String object : List.of("", "/bundles/work", "/locations/0")) ((ObjectNode) tree.at(object)).put("new", 1);
        assertThat(json.readValue(tree.toString(), JobTicket.class)).isEqualTo(ticket);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "/id",
                "/bundles/work/hashes",
                "/locations/0/area",
                "/locations/0/directory",
                "/locations/0/sharePath"
            })
    void nameThatClimbsIsRefused(String field) {
        int slash = field.lastIndexOf('/');
        ((ObjectNode) tree.at(field.substring(0, slash))).put(field.substring(slash + 1), "/../x");
        assertThatThrownBy(() -> json.treeToValue(tree, JobTicket.class))
                .hasRootCauseInstanceOf(IllegalArgumentException.class);
    }

    @ParameterizedTest
    @ValueSource(strings = {"id", "bundles", "locations"})
    void missingFieldIsRefused(String field) {
        tree.remove(field);
        assertThatThrownBy(() -> json.treeToValue(tree, JobTicket.class))
                .hasRootCauseInstanceOf(IllegalArgumentException.class);
    }

    @Test
    void otherVersionSaysWhichSideToUpgrade() throws IOException {
        JobTicket newer = json.treeToValue(tree.put("version", 2), JobTicket.class);
        Share birch = node("birch").share;
        assertThat(failureOf(() -> birch.receive(newer, TestNode.ADDRESS, List.of(), (done, total) -> {}))
                        .remedy())
                .isEqualTo("upgrade potluck on this node");
    }

    @ParameterizedTest
    @ValueSource(strings = {"..", "/etc", "unlisted", "link"})
    void linkThatLeadsToNoDirectoryOfTheBundleIsRefused(String target) throws IOException {
        byte[] bytes = new Manifest(List.of("a"), List.of(), new TreeMap<>(Map.of("link", target))).encode();
        assertThatThrownBy(() -> Manifest.decode(bytes)).hasMessageContaining("leads to no directory");
    }

    @ParameterizedTest
    @ValueSource(strings = {"../x", "/x", "a/../../x", "unlisted/x", "a"})
    void manifestThatIsNotATreeInsideTheBundleIsRefused(String path) throws IOException {
        var file = new Manifest.Entry(path, Content.of(new byte[1]), false, "");
        byte[] bytes = new Manifest(List.of("a"), List.of(file)).encode();
        assertThatThrownBy(() -> Manifest.decode(bytes))
                .isInstanceOf(IOException.class)
                .hasMessageContaining(path);
    }
}
