package potluck.mesh;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import potluck.mesh.identity.InviteFuzzer;
import potluck.mesh.membership.MessageFuzzer;
import potluck.mesh.network.BeaconFuzzer;
import potluck.mesh.network.CircuitFuzzer;
import potluck.platform.Fuzzing;

/** Whatever a peer or a stranger sends. */
class MeshFuzzTest {
    @TempDir
    Path temp;

    @Test
    void invites() throws IOException, InterruptedException {
        Fuzzing.findsNothing(InviteFuzzer.class, InviteFuzzer.seeds(), temp);
    }

    @Test
    void beacons() throws IOException, InterruptedException {
        Fuzzing.findsNothing(BeaconFuzzer.class, BeaconFuzzer.seeds(), temp);
    }

    @Test
    void circuitFrames() throws IOException, InterruptedException {
        Fuzzing.findsNothing(CircuitFuzzer.class, CircuitFuzzer.seeds(), temp);
    }

    @Test
    void messages() throws IOException, InterruptedException {
        Fuzzing.findsNothing(MessageFuzzer.class, MessageFuzzer.seeds(), temp);
    }
}
