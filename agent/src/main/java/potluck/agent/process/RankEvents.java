package potluck.agent.process;

import java.io.IOException;

/** What a job's processes on one node report. Calls come from several threads. */
public interface RankEvents {
    /** May block, which holds the rank back. {@code bytes} is reused afterwards. */
    void output(int rank, boolean stderr, byte[] bytes, int length) throws IOException;

    void started(int rank) throws IOException;

    void ended(int rank, int status) throws IOException;
}
