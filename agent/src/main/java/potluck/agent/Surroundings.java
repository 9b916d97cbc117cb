package potluck.agent;

import java.util.function.Function;
import potluck.mesh.network.Network;
import potluck.mesh.network.SystemNetwork;
import potluck.platform.host.Cores;
import potluck.platform.host.Machine;

/**
 * Where an agent runs. Made-up surroundings let a whole pool run in one process.
 *
 * @param machine describes the machine, given the cores that the agent may use; it may block
 */
public record Surroundings(Network network, Function<Cores, Machine> machine) {
    public static Surroundings real() {
        return new Surroundings(new SystemNetwork(), Machine::ofThisProcess);
    }
}
