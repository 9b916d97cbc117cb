package potluck.coordinator.kept;

import java.util.List;
import potluck.core.reservation.Attempt;

/**
 * The steps that an allocation's script has started.
 *
 * @param begun how many steps of any kind the allocation has begun
 * @param asked how many the script has asked for
 * @param running those that have slots now. The script goes on only if each has a {@link KeptStep}.
 */
public record KeptCommands(int begun, int asked, List<Attempt> running) {
    public static final KeptCommands NONE = new KeptCommands(0, 0, List.of());
}
