package potluck.platform.host;

import java.util.List;

/**
 * One GPU that this machine's user can open.
 *
 * @param number the one that its maker's tools show, and that {@code --gpus} takes
 * @param id by which programs choose it
 * @param devices all that a job needs of {@code /dev} to use it
 */
public record Gpu(int number, String id, String model, List<String> devices) {}
