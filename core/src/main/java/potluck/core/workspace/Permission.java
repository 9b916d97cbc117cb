package potluck.core.workspace;

/** What the command, the job's software or the user has said of one path and all beneath it. */
public record Permission(Kind kind, String path) {
    public enum Kind {
        /** The job's directory, or one that the command names: ranks may list it, and write data in it. */
        DIRECTORY,
        /** A file that the command names, or a path that it names and that is yet to be made: ranks may read and write it. */
        NAMED,
        /** Ranks may read it. Changing it is a question, even in the job's directory. */
        SOFTWARE,
        /** Ranks may list this one directory. */
        LISTED,
        /** It gives no right, but is the submitter's even where it lies in a node's scratch space. */
        WAY,
        /** Ranks may read it with its hidden names, less the stores of secrets. */
        INPUT,
        READ,
        /** Ranks may read and change it, its code too. */
        WRITE,
        /** As on a shared disk: no original is kept, and nothing is set aside. */
        LIVE,
        /** It takes away what a permission further up gives, and nobody is asked about it. */
        DENIED,
        /** The user has answered no in this job, and is not asked again. */
        DECLINED,
        /** It does not exist for ranks. */
        SECRET
    }
}
