package potluck.mesh.identity;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.SecureRandom;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.platform.Digests;
import potluck.platform.settings.Spelling;

/**
 * A few words that stand for an invite for a while.
 *
 * @param number no secret: it tells apart the codes of several pools on one network
 */
public record JoinCode(int number, List<String> words) {
    private static final int LENGTH = 3;
    private static final Pattern FORM = Pattern.compile("\\d{1,2}(-\\p{L}{1,20}){1,6}");

    /** Each differs from every other in at least two letters, so that one slip never makes another code. */
    static final List<String> WORDS = List.of("""
            acorn actor album almond anchor angel apple apron arrow atlas autumn bacon badger bagel bamboo banana
            banjo barrel basket beach beaver berry bishop blanket bottle bread bridge bronze broom bubble bucket
            butter cabin cactus camel camera candle canoe canyon carpet castle cedar cheese chess circle circus
            cliff clock cloud clover cobra cocoa coffee comet compass copper cotton coyote crayon cricket crown
            crystal dancer diamond dinner doctor dolphin donkey dragon drum eagle earth echo elbow engine falcon
            farmer feather fiddle flame flute forest fossil frog galaxy garden garlic gecko giant ginger giraffe
            glacier glass globe goose grape gravel guitar hammer hazel helmet hippo honey horse hotel igloo insect
            iron island ivory jacket jaguar jelly jewel jungle kayak kettle kitchen kiwi koala ladder lagoon lantern
            lemon leopard lilac lion lizard llama lobster lotus lunch magnet mango maple marble meadow melon mirror
            mountain muffin museum music napkin nickel noodle north nutmeg oasis ocean olive onion opera orange
            orbit orchid otter oyster palace panda paper parrot peanut pearl pebble pencil penguin pepper piano
            picnic pigeon pillow pilot pirate pizza planet plum poem potato pretzel puddle pumpkin puppy pyramid
            quartz queen rabbit radio rainbow raven ribbon river robot rocket ruby sailor salad salmon sandal school
            shadow shark sheep silver snail sofa spider spinach spoon spring squid statue stone storm sugar summer
            sunset swan table teapot temple tennis thunder tiger toast tomato torch tower tractor train trumpet
            tulip tunnel turtle umbrella uncle unicorn valley vanilla velvet village violin volcano wagon walnut
            walrus water whale wheat window winter wolf yacht yogurt zebra zipper
            """.strip().split("\\s+"));

    public static JoinCode random() {
        SecureRandom random = new SecureRandom();
        return new JoinCode(
                random.nextInt(1, 100),
                random.ints(LENGTH, 0, WORDS.size()).mapToObj(WORDS::get).toList());
    }

    /** Empty if {@code typed} does not look like a code. One that does, and is mistyped, is a failure. */
    public static Optional<JoinCode> parse(String typed) {
        String text = typed.strip().toLowerCase(Locale.ROOT).replaceAll("[\\p{Pd}\\h_]+", "-");
        if (!FORM.matcher(text).matches()) return Optional.empty();
        List<String> parts = List.of(text.split("-"));
        List<String> words = parts.subList(1, parts.size());
        if (words.size() != LENGTH)
            throw bad("a code has a number and " + LENGTH + " words, and this has " + words.size());
        for (String word : words) {
            if (!WORDS.contains(word))
                throw bad("no code has the word '" + word + "'; did you mean '" + Spelling.nearest(word, WORDS) + "'?");
        }
        return Optional.of(new JoinCode(Integer.parseInt(parts.get(0)), words));
    }

    private static FailureException bad(String cause) {
        return Failure.usage("cannot use this code", cause, "type it again, as in: potluck join 7-tiger-plum-canoe")
                .exception();
    }

    /** Anybody can make this key, so its beacon only says where to try. */
    public byte[] beaconKey() {
        return Digests.sha256(("potluck code " + number).getBytes(UTF_8));
    }

    public String text() {
        return number + "-" + String.join("-", words);
    }

    @Override
    public String toString() {
        return "a code with the number " + number;
    }
}
