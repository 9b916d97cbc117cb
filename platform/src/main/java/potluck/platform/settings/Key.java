package potluck.platform.settings;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;
import java.util.function.Function;
import potluck.core.Quantities;

/** A key of the settings file, which is also the name of a node option. */
enum Key {
    SLOTS("slots", Shape.NUMBER, "4", text -> number(text, 0, Quantities.MAX_SLOTS)),
    NAME("name", Shape.TEXT, "\"ash\"", Key::label),
    LISTEN("listen", Shape.TEXT, "\"192.168.0.0/24\"", NetworkChoice::parse),
    PORT("port", Shape.NUMBER, "7800", text -> number(text, 1, 65535)),
    MPI_NETWORK("mpi-network", Shape.TEXT, "\"eth1\"", NetworkChoice::parse),
    PORTS("ports", Shape.TEXT, "\"50000-50100\"", PortRange::parse),
    PEER("peer", Shape.LIST, "[\"192.168.0.7\", \"lab.example.org:7801\"]", PeerAddress::parse),
    ADVERTISE("advertise", Shape.LIST, "[\"lab.example.org\", \"203.0.113.7:17800\"]", PeerAddress::parse),
    RELAY("relay", Shape.FLAG, "true", Key::flag),
    GUEST_NETWORK("guest-network", Shape.TEXT, "\"none\"", Key::hostOrNone),
    SHARE("share", Shape.TEXT, "\"/mnt/lab\"", Key::absolutePath),
    TAG("tag", Shape.LIST, "[\"room-12\"]", Key::label),
    WHEN("when", Shape.TEXT, "\"idle\"", When::parse),
    MEMORY("memory", Shape.TEXT, "\"4G\"", Quantities::size),
    GPUS("gpus", Shape.TEXT, "\"all\"", Key::gpus),
    SCRATCH("scratch", Shape.TEXT, "\"20G\"", Quantities::size),
    PROCESSES("processes", Shape.NUMBER, "512", text -> number(text, 16, 1_000_000)),
    CACHE("cache", Shape.TEXT, "\"10G\"", Quantities::size),
    LIVE("live", Shape.FLAG, "true", Key::flag),
    COPY("copy", Shape.FLAG, "true", Key::flag),
    TAKE_JOBS("take-jobs", Shape.FLAG, "true", Key::flag),
    SANDBOX("sandbox", Shape.FLAG, "true", Key::flag);

    enum Shape {
        NUMBER,
        TEXT,
        LIST,
        FLAG
    }

    final String word;
    final Shape shape;
    final String example;

    @SuppressWarnings("ImmutableEnumChecker") // each is a pure function
    private final Function<String, ?> parser;

    Key(String word, Shape shape, String example, Function<String, ?> parser) {
        this.word = word;
        this.shape = shape;
        this.example = example;
        this.parser = parser;
    }

    static Optional<Key> named(String word) {
        return Arrays.stream(values()).filter(key -> key.word.equals(word)).findFirst();
    }

    /** Throws {@link IllegalArgumentException}, saying why, for a value that will not do. */
    Object parse(String text) {
        return parser.apply(text);
    }

    private static int number(String text, int least, int most) {
        int value = text.matches("\\d{1,7}") ? Integer.parseInt(text) : -1;
        if (value < least || value > most) {
            throw new IllegalArgumentException("'" + text + "' is not a whole number from " + least + " to " + most);
        }
        return value;
    }

    private static String label(String text) {
        if (!Labels.isValid(text)) throw new IllegalArgumentException("'" + text + "' " + Labels.RULE);
        return text;
    }

    private static Path absolutePath(String text) {
        if (!text.startsWith("/")) throw new IllegalArgumentException("'" + text + "' is not an absolute path");
        return Path.of(text);
    }

    private static boolean flag(String text) {
        if (!text.matches("true|false")) throw new IllegalArgumentException("'" + text + "' is not true or false");
        return text.equals("true");
    }

    private static String gpus(String text) {
        if (!text.matches("all|none|\\d{1,3}(,\\d{1,3}){0,255}"))
            throw new IllegalArgumentException("'" + text + "' is not all, none, or numbers such as 0,2");
        return text;
    }

    private static String hostOrNone(String text) {
        if (!text.matches("host|none")) throw new IllegalArgumentException("'" + text + "' is not host or none");
        return text;
    }
}
