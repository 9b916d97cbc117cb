package potluck.core.workspace;

/** What a rank wants to do. Opening a file is none of these but {@link #LOOK}, unless it creates or empties the file. */
public enum Access {
    LOOK,
    LIST,
    READ,
    /** To create, change, rename or delete. */
    WRITE,
    /** To put a symbolic link there. */
    LINK
}
