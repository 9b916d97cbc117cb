package potluck.platform.host;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import potluck.core.Failure;

/**
 * A machine's GPUs. All that is particular to their maker is in the class that finds them, which so far is {@link Nvidia}.
 *
 * @param usable reservations know each by its place in this list
 * @param driver its version
 * @param driverFiles the driver's libraries and tools, by the names that programs look for
 * @param choice the variable that tells a program which GPUs are its own
 * @param problems why some that the machine lists are not usable
 */
public record Gpus(
        List<Gpu> usable, String driver, Map<String, Path> driverFiles, String choice, List<Failure> problems) {
    public static final Gpus NONE = new Gpus(List.of(), "", Map.of(), "", List.of());

    public List<Gpu> at(List<Integer> indexes) {
        return indexes.stream()
                .filter(index -> index < usable.size())
                .map(usable::get)
                .toList();
    }

    /** The places of those whose numbers pass. */
    public List<Integer> indexesOf(IntPredicate numbers) {
        return IntStream.range(0, usable.size())
                .filter(index -> numbers.test(usable.get(index).number()))
                .boxed()
                .toList();
    }
}
