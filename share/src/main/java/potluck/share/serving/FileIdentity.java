package potluck.share.serving;

import potluck.protocol.files.FileStatus;

/** A file, whatever its name. Its number alone may be used again after it is deleted. */
record FileIdentity(long id, long born) {
    static FileIdentity of(FileStatus status) {
        return new FileIdentity(status.id(), status.born());
    }
}
