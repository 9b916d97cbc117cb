package potluck.share.software;

/** A file or directory cannot be read, although the submitter answers. */
final class Unavailable extends Exception {
    Unavailable(String message) {
        super(message);
    }
}
