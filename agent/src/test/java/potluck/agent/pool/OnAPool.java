package potluck.agent.pool;

import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Tests that each make a pool of their own. */
@Timeout(180)
abstract class OnAPool {
    static final String NODE = "echo $POTLUCK_NODE";
    static final String STAY = "echo up; exec sleep 200";

    TestPool pool;

    @BeforeEach
    void makePool(@TempDir Path temp) {
        pool = new TestPool(temp);
    }

    @AfterEach
    void closePool() {
        pool.close();
    }
}
