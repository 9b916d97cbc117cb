package potluck.core.reservation;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;

/**
 * When a hold will have how much, if every job before it runs to its time limit. It is an estimate that steers loans;
 * nothing is ever committed on its word.
 */
final class Forecast {
    /** Something that the hold cannot have before a time. */
    private record Obstacle(long untilMillis, ResourceVector resources) {}

    private Forecast() {}

    static List<Message.Prospect> of(
            Reservation held, Collection<Reservation> all, Event.Configure settings, Timing timing, long nowMillis) {
        ResourceVector available = settings.lent();
        List<Obstacle> obstacles = new ArrayList<>();
        for (Reservation other : all) {
            Obstacle obstacle;
            if (other.occupies()) obstacle = running(other, timing, settings.limits(), nowMillis);
            else if (isAhead(other, held)) obstacle = waiting(other, timing, settings.limits(), nowMillis);
            else continue;
            if (obstacle.untilMillis == Long.MAX_VALUE) available = available.minus(obstacle.resources);
            else obstacles.add(obstacle);
        }
        obstacles.sort(Comparator.comparingLong(Obstacle::untilMillis).reversed());

        // From the far future back to the present, each obstacle takes its part away.
        ResourceVector need = held.hold.need().resources();
        List<Message.Prospect> forecast = new ArrayList<>();
        for (Obstacle obstacle : obstacles) {
            prepend(forecast, obstacle.untilMillis - nowMillis, available.atMost(need));
            available = available.minus(obstacle.resources);
        }
        prepend(forecast, 0, available.atMost(need));
        if (forecast.size() > Bounds.FORECAST_ENTRIES) {
            forecast.subList(Bounds.FORECAST_ENTRIES - 1, forecast.size() - 1).clear();
        }
        return forecast;
    }

    private static boolean isAhead(Reservation other, Reservation held) {
        return other.state == Message.State.HOLDING && other.isAheadOf(held);
    }

    private static Obstacle running(Reservation job, Timing timing, Limits limits, long nowMillis) {
        boolean ending = job.state == Message.State.ENDING;
        return new Obstacle(
                ending ? nowMillis : job.expectedEndMillis(job.committedAtMillis, timing, limits), job.resources);
    }

    /** It may go elsewhere in the end, but only its submitter knows. */
    private static Obstacle waiting(Reservation job, Timing timing, Limits limits, long nowMillis) {
        Message.Loan loan = job.loan();
        ResourceVector keeps = job.hold.keeps();
        if (loan == null || loan.untilClockMillis() == Message.Loan.OPEN)
            return new Obstacle(Long.MAX_VALUE, keeps.minus(job.yielded()));
        long startMillis = Math.max(nowMillis, Math.min(loan.untilClockMillis(), nowMillis + Bounds.DURATION_MILLIS));
        return new Obstacle(job.expectedEndMillis(startMillis, timing, limits), keeps);
    }

    private static void prepend(List<Message.Prospect> forecast, long inMillis, ResourceVector resources) {
        if (resources.slots() == 0) return;
        Message.Prospect prospect =
                new Message.Prospect(Math.max(0, Math.min(inMillis, Bounds.DURATION_MILLIS)), resources);
        if (!forecast.isEmpty() && forecast.get(0).resources().equals(resources)) forecast.set(0, prospect);
        else forecast.add(0, prospect);
    }
}
