/**
 * This package moves a job's files and software among its nodes, in pieces of 256 KiB that each have a hash. {@link
 * potluck.protocol.files.PieceProtocol} has the bytes.
 *
 * <p><b>Life cycle.</b> The submitter gives each worker its sources, in the order of {@link
 * potluck.share.pieces.SourceOrder}. The worker makes a {@link potluck.share.pieces.PieceCache} for the job's files, which
 * fills the store with them before any rank starts. It makes another for the job's software, which gets a piece when a
 * rank reads it. What is not on the machine comes through a {@link potluck.share.pieces.PieceFetcher}, from the one {@link
 * potluck.share.pieces.PieceServer} that every node has.
 *
 * <p><b>Threads.</b> The package starts none. A piece is fetched on the thread that needs it, and served on the thread
 * that the caller gives to each connection.
 *
 * <p><b>Promises.</b> No piece is used, stored or passed on before it has been checked against the submitter's hash, and
 * it is passed on as soon as it has been. A source that fails, falls silent or sends wrong bytes is passed over, and the
 * next one continues where it stopped. A piece that is in the store is not fetched again.
 */
@NullMarked
package potluck.share.pieces;

import org.jspecify.annotations.NullMarked;
