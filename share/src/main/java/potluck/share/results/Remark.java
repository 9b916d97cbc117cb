package potluck.share.results;

/** Something that a job did to a file on a node, and that does not come back with the results. */
public enum Remark {
    DELETED,
    EXECUTABLE
}
