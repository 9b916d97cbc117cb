package potluck.handover.link;

import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.mesh.membership.Messenger;

/** How well a node would look after a job. {@code obstacle} is null if it takes jobs. */
public record Fitness(@Nullable Failure obstacle, boolean isOnMains, long upMillis) {
    public static final Messenger.Question<Messenger.Nothing, Fitness> QUESTION =
            new Messenger.Question<>("fitness", Messenger.Nothing.class, Fitness.class);
}
