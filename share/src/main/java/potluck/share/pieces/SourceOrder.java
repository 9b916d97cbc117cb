package potluck.share.pieces;

import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Whom each of a job's workers asks for pieces. The submitter puts its workers in a row, and each asks only those before
 * it, so no request goes round in a circle and the submitter sends about one copy.
 *
 * <p>Whole files are asked of the first source, the worker's neighbour. That makes a chain, in which every link carries
 * one copy at full speed. A piece that a rank waits for is asked of the last worker among the sources, which is half way
 * to the head of the row. That makes a binary tree, in which no piece passes through many workers.
 */
public final class SourceOrder {
    private SourceOrder() {}

    /** The sources of the worker at that place in the row, nearest first. The submitter is the last. */
    public static <T> List<T> of(List<T> row, int place, T submitter) {
        Stream<T> workers = IntStream.of(place - 1, place - 2, Math.floorDiv(place - 1, 2))
                .filter(before -> before >= 0)
                .distinct()
                .mapToObj(row::get);
        return Stream.concat(workers, Stream.of(submitter)).toList();
    }

    /** Which of that many sources is asked first for a piece that a rank waits for. */
    static int parentAmong(int sources) {
        return Math.max(0, sources - 2);
    }
}
