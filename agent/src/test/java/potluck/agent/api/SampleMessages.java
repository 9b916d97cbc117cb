package potluck.agent.api;

import java.util.List;
import potluck.core.JobId;
import potluck.core.reservation.Attempt;
import potluck.core.reservation.Message;

/** One of each message of the reservation protocol. */
public final class SampleMessages {
    private SampleMessages() {}

    public static List<Message> all() {
        var header = new Message.Header(new Attempt(new JobId("a1"), 2), -3, 4, 5);
        var ticket = new Message.Ticket(Long.MIN_VALUE, 7);
        var usage = new Message.Usage(8, 9);
        return List.of(
                new Message.Hold(header, 10, 11, true, false, usage),
                new Message.Commit(header, ticket, 12, usage, 13),
                new Message.Release(header),
                new Message.Report(
                        header,
                        ticket,
                        14,
                        Message.State.REFUSED,
                        0,
                        15,
                        "paused",
                        new Message.Status(16, 17, 18, true)));
    }
}
