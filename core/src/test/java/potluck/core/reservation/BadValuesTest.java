package potluck.core.reservation;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import potluck.core.JobId;
import potluck.core.simulator.DemandBuilder;

class BadValuesTest {
    private static final Attempt ATTEMPT = new Attempt(new JobId("job"), 1);
    private static final Message.Header HEADER = new Message.Header(ATTEMPT, 1, 1, 0);
    private static final Message.Usage USAGE = new Message.Usage(1, 1);
    private static final Message.Ticket TICKET = new Message.Ticket(1, 1);

    @Test
    void messagesRefuseNumbersOutOfRange() {
        assertThatThrownBy(() ->
                        new Message.Hold(HEADER, 1, need(0), new ResourceVector(0, 0, 0), false, false, USAGE, null, 0))
                .hasMessage("slots=0 must be from 1 to 16384");
        assertThatThrownBy(() -> new Message.Hold(
                        HEADER, Long.MAX_VALUE, need(1), new ResourceVector(1, 0, 0), false, false, USAGE, null, 0))
                .hasMessageStartingWith("stamp=");
        assertThatThrownBy(() -> new Message.Commit(HEADER, TICKET, new ResourceVector(-1, 0, 0), USAGE, 0, 0))
                .hasMessageStartingWith("slots=");
        assertThatThrownBy(() -> new Message.Status(-1, 0, ResourceVector.NONE, false))
                .hasMessageStartingWith("counter=");
        assertThatThrownBy(() -> new Message.Header(ATTEMPT, 1, 0, 0)).hasMessageStartingWith("sequence=");
    }

    @Test
    void messagesRefuseMissingPartsAndLongText() {
        Message.Status status = new Message.Status(0, 0, ResourceVector.NONE, false);

        assertThatThrownBy(() -> new Message.Release(null)).hasMessage("header");
        assertThatThrownBy(() -> new Message.Report(
                        HEADER,
                        TICKET,
                        1,
                        Message.State.GONE,
                        ResourceVector.NONE,
                        0,
                        "x".repeat(501),
                        List.of(),
                        false,
                        null,
                        status))
                .hasMessageStartingWith("length of reason=501");
    }

    @Test
    void demandRefusesAnEmptyRange() {
        assertThatThrownBy(() -> new DemandBuilder(4, Set.of()).upTo(2).build()).hasMessageStartingWith("maxRanks=2");
    }

    @Test
    void memoryAndTimeAreNeverNegative() {
        assertThatThrownBy(() -> new ResourceVector(1, -1, 0)).hasMessageStartingWith("memoryBytes=-1");
        assertThatThrownBy(() -> new Message.Need(new ResourceVector(1, 0, 0), false, -1))
                .hasMessageStartingWith("runMillis=-1");
        assertThatThrownBy(() -> new Message.Prospect(-1, ResourceVector.NONE)).hasMessageStartingWith("inMillis=-1");
        assertThatThrownBy(
                        () -> new DemandBuilder(1, Set.of()).memoryPerRank(-1).build())
                .hasMessageStartingWith("memoryBytes=-1");
        assertThatThrownBy(() -> new Message.Prospect(0, ResourceVector.ofMemory(Long.MAX_VALUE)))
                .hasMessageStartingWith("memoryBytes=");
        assertThatThrownBy(() -> need(Bounds.NODE_SLOTS + 1)).hasMessageStartingWith("slots=16385");
    }

    @Test
    void timingNamesBothSettingsThatClash() {
        assertThatThrownBy(() -> new Timing(200, 1_000, 4_000, 8_000, 5_000, 1_000, 60_000, 5_000))
                .hasMessage("lease=5000ms must be longer than silence=8000ms");
    }

    private static Message.Need need(int slots) {
        return new Message.Need(new ResourceVector(slots, 0, 0), false, 0);
    }
}
