package potluck.share;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import java.util.List;
import potluck.share.content.JobTicket;

/**
 * What a peer needs to try this node's share.
 *
 * @param sample a tiny job, published as a real one is
 * @param problems why this node could not write to a share of its own
 */
@JsonIgnoreProperties(ignoreUnknown = true)
public record ShareOffer(JobTicket sample, List<String> problems) {
    public ShareOffer {
        if (sample == null || problems == null) throw new IllegalArgumentException("the offer is incomplete");
        problems = List.copyOf(problems);
    }
}
