package potluck.coordinator.image;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.coordinator.software.SoftwareFinder;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.mesh.identity.PolicyStore;
import potluck.mesh.membership.Roster;
import potluck.platform.Causes;
import potluck.platform.RawPaths;
import potluck.platform.settings.Labels;
import potluck.platform.time.Scheduler;
import potluck.protocol.local.OfferSummary;
import potluck.protocol.local.Request;
import potluck.protocol.spec.Image;
import potluck.share.image.ImageStore;

/** What this node offers the pool. An offer whose files turn out to have changed is renewed. */
public final class OwnOffers {
    private static final Logger LOG = LoggerFactory.getLogger(OwnOffers.class);
    private static final String SYSTEM = "system";
    private static final Duration BETWEEN_RENEWALS = Duration.ofSeconds(10);

    /** This node's right to change the policy. */
    public interface Signer {
        /** Fails if this node does not have it. */
        void requireStaff(String action);

        void changeOffers(UnaryOperator<List<Image>> change) throws IOException;
    }

    private final Roster roster;
    private final PolicyStore policy;
    private final Images images;
    private final RootChoice choice;
    private final Signer signer;
    private final Map<String, ImageStore.Stored> changed = new ConcurrentHashMap<>();

    public OwnOffers(
            Scheduler scheduler, Roster roster, PolicyStore policy, Images images, RootChoice choice, Signer signer) {
        this.roster = roster;
        this.policy = policy;
        this.images = images;
        this.choice = choice;
        this.signer = signer;
        Runnable renew = scheduler.atMostEvery(BETWEEN_RENEWALS, this::renew);
        images.onChange(stored -> {
            changed.put(stored.image().id(), stored);
            renew.run();
        });
    }

    public List<OfferSummary> list() {
        return policy.current().offers().stream()
                .map(image -> new OfferSummary(
                        image.name(),
                        image.arch(),
                        roster.nameOf(Objects.requireNonNull(image.offeredBy())),
                        image.id()))
                .toList();
    }

    /** It takes the place of any offer of that name. */
    public synchronized List<OfferSummary> offer(Request.Offer request, Consumer<String> say) throws IOException {
        signer.requireStaff("offer software");
        String name = request.name() != null
                ? request.name()
                : request.images().isEmpty()
                        ? SYSTEM
                        : Labels.from(request.images()
                                .get(0)
                                .replaceFirst("/+$", "")
                                .replaceFirst("(?s).*/", "")
                                .replaceFirst("(?s)(?<=.)\\..*", ""));
        if (!Labels.isValid(name))
            throw Failure.usage("cannot name an offer " + name, "that " + Labels.RULE, "choose another with --name")
                    .exception();
        List<ImageStore.Stored> found = new ArrayList<>();
        if (request.images().isEmpty()) found.add(ofSystem(say));
        for (String word : request.images())
            found.addAll(
                    images.read(word, RawPaths.resolve(request.directory(), word), request.home(), any -> true, say));
        if (found.stream().map(each -> each.image().arch()).distinct().count() < found.size())
            throw Failure.usage(
                            "cannot offer those images together",
                            "two of them are for one architecture",
                            "offer each under a --name of its own")
                    .exception();
        List<Image> offered = new ArrayList<>();
        for (ImageStore.Stored stored : found)
            offered.add(choice.withApptainersVariables(
                    marked(stored, name), request.directory(), Map.of("HOME", RawPaths.text(request.home()))));
        signer.changeOffers(before -> Stream.concat(
                        offered.stream(),
                        before.stream().filter(image -> !image.name().equals(name)))
                .toList());
        return list().stream().filter(offer -> offer.name().equals(name)).toList();
    }

    private ImageStore.Stored ofSystem(Consumer<String> say) throws IOException {
        return images.store()
                .ofSystem(
                        SoftwareFinder.SYSTEM.stream()
                                .map(top -> top.substring(1))
                                .toList(),
                        roster.self().machine().arch(),
                        images.progress("this machine's system", say));
    }

    private Image marked(ImageStore.Stored stored, String name) throws IOException {
        images.store()
                .put(new ImageStore.Stored(
                        stored.image(), stored.source(), stored.stamp(), stored.tops(), stored.place(), true));
        return stored.image().named(name, roster.self().id());
    }

    /** Jobs that have it keep it. */
    public synchronized boolean withdraw(String name) throws IOException {
        signer.requireStaff("withdraw an offer");
        if (list().stream().noneMatch(offer -> offer.name().equals(name)))
            throw Failure.usage("cannot withdraw " + name, "the pool has no such offer", "see `potluck offer --list`")
                    .exception();
        // Its two weeks begin now.
        policy.current().offers().stream()
                .filter(image -> image.name().equals(name))
                .forEach(image -> images.store().touch(image.id()));
        signer.changeOffers(before ->
                before.stream().filter(image -> !image.name().equals(name)).toList());
        return true;
    }

    private synchronized void renew() {
        for (Image offer : policy.current().offers()) {
            ImageStore.Stored old = changed.remove(offer.id());
            // Another archive at that path may be other software, which the owner has not offered.
            if (old == null || old.stamp() != null) continue;
            try {
                ImageStore.Stored fresh = !old.tops().isEmpty()
                        ? ofSystem(line -> {})
                        : images.store()
                                .of(old.source(), offer.arch(), any -> true, any -> {}, bytes -> {})
                                .get(0);
                Image renewed = marked(fresh, offer.name()).with(offer.environment());
                signer.changeOffers(before -> before.stream()
                        .map(image -> image.equals(offer) ? renewed : image)
                        .toList());
            } catch (IOException | FailureException e) {
                LOG.warn("cannot renew the offer {}: {}", offer.name(), Causes.of(e));
            }
        }
    }
}
