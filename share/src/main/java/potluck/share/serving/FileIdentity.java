package potluck.share.serving;

import potluck.protocol.files.FileStatus;

/** A file, whatever its name. Its number alone may be used again after it is deleted. */
record FileIdentity(long id, long born) {
    static FileIdentity of(FileStatus status) {
        return new FileIdentity(status.id(), status.born());
    }

    /** As it stands among an agent's notes. */
    String key() {
        return id + " " + born;
    }

    static FileIdentity ofKey(String key) {
        int space = key.indexOf(' ');
        return new FileIdentity(Long.parseLong(key.substring(0, space)), Long.parseLong(key.substring(space + 1)));
    }
}
