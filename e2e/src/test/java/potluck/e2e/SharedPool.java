package potluck.e2e;

import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.TestInstance;

/** Tests that share one pool, and must each leave it idle. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class SharedPool {
    Lab lab;

    /** A node that did not create the pool. */
    Host submitter;

    abstract Lab form();

    @BeforeAll
    void up() {
        lab = form();
        submitter = lab.host(2);
    }

    @AfterEach
    void leavesNothingBehind() {
        lab.assertIdle();
    }

    @AfterAll
    void down() {
        if (lab != null) lab.close();
    }
}
