package potluck.share.live;

import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.commons.collections4.map.LRUMap;
import org.jspecify.annotations.Nullable;
import potluck.protocol.files.FileStatus;
import potluck.share.content.SafeNames;

/** Follows each thread along the path of its system call, so that the whole call costs one round trip. */
final class Walks {
    private static final int MOST_THREADS = 256;
    private static final Duration LONGEST_LOOK = Duration.ofMillis(20);

    /** One name of the path. The call may be anything if {@code intent} is null. */
    record Step(@Nullable Intent intent, boolean isLast) {
        static final Step UNKNOWN = new Step(null, true);

        boolean endsIn(Intent.Kind kind) {
            return isLast && intent != null && intent.kind() == kind;
        }

        int flags() {
            return intent == null ? 0 : intent.flags();
        }
    }

    private static final class Walk {
        @Nullable
        Intent intent;

        // The directory that it has just passed, so that its next request is of the same call.
        @Nullable
        Inode passed;

        // A guess has failed, and the kernel starts this call only once more.
        @Nullable
        Intent misled;

        // What it has just looked up for the sake of its status.
        @Nullable
        Inode found;
    }

    private final OpenFile.Mount mount;
    private final String point;
    private final Map<Long, Walk> byThread = new LRUMap<>(MOST_THREADS, 1);

    /** Ranks have the mount's paths as they are, or beneath {@code point}. */
    Walks(OpenFile.Mount mount, String point) {
        this.mount = mount;
        this.point = point;
    }

    private Walk of(long thread) {
        return byThread.computeIfAbsent(thread, any -> new Walk());
    }

    /** {@code then} hears what that entry is to the thread, in this turn or a later one. */
    void arrive(long thread, Inode parent, String name, Consumer<Step> then) {
        Walk walk = of(thread);
        String entry = "/" + SafeNames.child(parent.path(), name);
        boolean goesOn = parent.equals(walk.passed);
        walk.passed = null;
        walk.found = null;
        Step next = goesOn ? stepTo(entry, walk) : Step.UNKNOWN;
        Consumer<Optional<Intent>> begin = intent -> {
            walk.intent = intent.orElse(null);
            then.accept(stepTo(entry, walk));
        };
        if (next.intent() != null) then.accept(next);
        // Its process may be waiting for a page of this very mount.
        else if (!mount.cached().isEmpty())
            mount.client().findOut(() -> Intent.of(thread), LONGEST_LOOK, Optional.empty(), begin);
        else begin.accept(Intent.of(thread));
    }

    private Step stepTo(String entry, Walk walk) {
        Intent intent = walk.intent;
        if (intent == null || intent.equals(walk.misled)) return Step.UNKNOWN;
        walk.misled = null;
        String path = intent.path().startsWith(point + "/") ? intent.path().substring(point.length()) : intent.path();
        if (path.equals(entry)) return new Step(intent, true);
        return path.startsWith(entry + "/") ? new Step(intent, false) : Step.UNKNOWN;
    }

    /** The kernel is about to be given that node. */
    void reach(long thread, Step step, Inode node) {
        Walk walk = of(thread);
        if (!step.isLast() && node.identity.type() == FileStatus.DIRECTORY) walk.passed = node;
    }

    /** The submitter has just given the status that the thread's call is for. */
    void foundStatus(long thread, Inode node) {
        of(thread).found = node;
    }

    /** That status, if this is the thread's next request. */
    @Nullable
    FileStatus takeStatus(long thread, Inode node) {
        Walk walk = of(thread);
        boolean isFound = node.equals(walk.found);
        walk.found = null;
        return isFound ? node.lastSeen : null;
    }

    /** The thread is about to get {@code ESTALE}. Its call then starts again, and nothing is guessed. */
    void misled(long thread) {
        Walk walk = of(thread);
        walk.misled = walk.intent;
    }
}
