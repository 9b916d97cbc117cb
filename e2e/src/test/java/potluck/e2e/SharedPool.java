package potluck.e2e;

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
