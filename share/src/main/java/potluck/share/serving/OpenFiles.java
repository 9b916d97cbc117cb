package potluck.share.serving;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import potluck.core.JobId;
import potluck.platform.host.SystemFiles;

/** Finds out from {@code /proc} what a job's processes on this machine have open. */
final class OpenFiles {
    private static final int O_ACCMODE = 3;

    private OpenFiles() {}

    static boolean isWrittenBy(JobId job, Path file) {
        return SystemFiles.list(Path.of("/proc")).stream()
                .filter(process ->
                        Character.isDigit(String.valueOf(process.getFileName()).charAt(0)))
                .filter(process -> isRankOf(job, process))
                .flatMap(process -> SystemFiles.list(process.resolve("fd")).stream())
                .anyMatch(descriptor -> writes(descriptor, file));
    }

    /** The shell of {@code alloc}, from which the user may start an editor, has the job's id but no size. */
    private static boolean isRankOf(JobId job, Path process) {
        String variables = "\0" + SystemFiles.read(process.resolve("environ"));
        return variables.contains("\0POTLUCK_JOB=" + job + "\0") && variables.contains("\0POTLUCK_SIZE=");
    }

    private static boolean writes(Path descriptor, Path file) {
        try {
            // Not by following it: on a machine that is its own worker, it could lead back to this agent.
            if (!Files.readSymbolicLink(descriptor).equals(file)) return false;
            String info =
                    SystemFiles.read(descriptor.resolveSibling("../fdinfo").resolve(descriptor.getFileName()));
            return (Integer.parseInt(SystemFiles.field(info, "flags:"), 8) & O_ACCMODE) != 0;
        } catch (IOException | NumberFormatException e) {
            return false;
        }
    }
}
