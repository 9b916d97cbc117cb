package potluck.share.software;

import java.util.function.Consumer;
import potluck.protocol.files.FileService;
import potluck.share.pieces.PieceCache;

/**
 * Where the job that has a mount now gets its software.
 *
 * @param submitter gives listings and hashes
 * @param onTrouble hears why a rank got an error that it would not have got on the submitter's machine
 */
public record SoftwareSources(FileService submitter, PieceCache pieces, Consumer<String> onTrouble) {}
