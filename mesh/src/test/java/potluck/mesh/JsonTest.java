package potluck.mesh;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import potluck.core.NodeId;
import potluck.core.reservation.Message;
import potluck.mesh.membership.NodeInfo;
import potluck.platform.Json;
import potluck.platform.SampleMessages;
import potluck.protocol.local.Request;

class JsonTest {
    record Sample(NodeId nodeId, @Nullable String note, List<String> tags, int count) {}

    private static <T> T read(String json, Class<T> type) throws IOException {
        return Json.read(json.replace('\'', '"').getBytes(UTF_8), type);
    }

    @Test
    void keysAreSnakeCaseAndIdsAreText() {
        assertThat(Json.write(new Sample(new NodeId("a"), null, List.of("x"), 1)))
                .asString(UTF_8)
                .isEqualTo("{\"node_id\":\"a\",\"note\":null,\"tags\":[\"x\"],\"count\":1}");
    }

    @Test
    void unknownKeysAreIgnoredAndWhatMayBeMissingHasADefault() throws IOException {
        assertThat(read("{'node_id':'a','newer':{'x':[1]}}", Sample.class))
                .isEqualTo(new Sample(new NodeId("a"), null, List.of(), 0));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "null",
                "{}",
                "{'node_id':null}",
                "{'node_id':'../a'}",
                "{'node_id':'a','tags':[null]}",
                "{'node_id':'a'} 1",
                "{'node_id':'a','count':'x'}"
            })
    void whatIsMissingOrWrongIsAnIoException(String json) {
        assertThatThrownBy(() -> read(json, Sample.class)).isInstanceOf(IOException.class);
    }

    @Test
    void everyReservationMessageComesBackEqual() throws IOException {
        assertThat(SampleMessages.all()).hasSameSizeAs(Message.class.getPermittedSubclasses());
        for (Message message : SampleMessages.all())
            assertThat(Json.read(Json.write(message), Message.class)).isEqualTo(message);
    }

    @Test
    void aNodesDescriptionComesBackEqual() throws IOException {
        NodeInfo node = new TestNodeInfo("ash", 1)
                .rdma(TestNodeInfo.infiniBand("ACTIVE", 2.5))
                .build();

        assertThat(Json.read(Json.write(node), NodeInfo.class)).isEqualTo(node);
    }

    @Test
    void aTypeNamesOnlyAMemberOfItsFamily() throws IOException {
        assertThat(read("{'type':'Why','job':'a'}", Request.class)).isEqualTo(new Request.Why("a"));
        assertThatThrownBy(() -> read("{'type':'java.io.File'}", Request.class)).isInstanceOf(IOException.class);
    }
}
