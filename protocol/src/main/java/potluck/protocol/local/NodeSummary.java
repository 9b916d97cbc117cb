package potluck.protocol.local;

import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import potluck.core.NodeId;
import potluck.core.Text;

/**
 * A row of {@code nodes}.
 *
 * @param state ready, paused or in-use
 * @param path self, direct, punched, relayed or untried
 * @param via the name of its relay
 * @param roundTripMs of a question to its agent, if that is another and has answered
 * @param gpus the model of each that it lends
 */
public record NodeSummary(
        String name,
        NodeId id,
        String address,
        int port,
        String state,
        int slots,
        int free,
        String arch,
        boolean sandbox,
        List<String> tags,
        long memory,
        boolean self,
        boolean owner,
        boolean answering,
        String path,
        @Nullable String via,
        @Nullable Double roundTripMs,
        List<String> gpus) {
    /** As in "2 x NVIDIA GeForce RTX 3060", or "". */
    public static String describeGpus(List<String> models) {
        return models.stream()
                .distinct()
                .map(model -> Collections.frequency(models, model) + " x " + Text.printable(model))
                .collect(Collectors.joining(", "));
    }

    public String describePath() {
        return path + (via == null ? "" : " by " + via) + (roundTripMs == null ? "" : ", " + millis(roundTripMs));
    }

    public static String millis(double value) {
        return String.format(Locale.ROOT, value < 10 ? "%.1f ms" : "%.0f ms", value);
    }
}
