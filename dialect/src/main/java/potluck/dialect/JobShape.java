package potluck.dialect;

/**
 * What a step that says nothing of its size takes from its job.
 *
 * @param ranks how many the job has
 * @param statesRanks whether the job has asked for that number, and not only for nodes
 * @param room how many ranks {@code mpirun} starts, which fills the nodes of an exclusive job that states no number
 */
public record JobShape(int nodes, int ranks, boolean statesRanks, int room) {}
