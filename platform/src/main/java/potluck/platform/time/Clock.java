package potluck.platform.time;

/** Time for deadlines. It never goes back, and means nothing on another machine. */
public interface Clock {
    long millis();
}
