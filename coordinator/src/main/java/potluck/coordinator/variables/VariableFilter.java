package potluck.coordinator.variables;

import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The one filter that variables pass on their way to other nodes, in every kind of job. What is local to this machine
 * stays, and so does what looks secret by its name or by its value. Only {@code --env} goes past it.
 */
public final class VariableFilter {
    private static final Pattern LOCAL =
            Pattern.compile("HOME|HOST(NAME)?|TMP(DIR)?|TEMP|(OLD)?PWD|_|SHLVL|(WAYLAND_)?DISPLAY|XAUTHORITY|BASH_ENV"
                    + "|(XDG|SSH|DBUS|GPG|POTLUCK)_.*|(KRB5|TMUX).*");

    // The first are found anywhere in a name, the next only as whole words, and the last at the end of a word.
    private static final Pattern SECRET_NAME = Pattern.compile(
            "(?i)TOKEN(?!I[SZ])|SECRET|PASSW(OR)?D|PASSPHRASE|PASSCODE|CREDENTIAL|COOKIE|WEBHOOK|AUTHORIZATION"
                    + "|(API|ACCESS|PRIVATE|AUTH|LICEN[CS]E|MASTER|SSH|APP)KEY"
                    + "|(^|_)(KEYS?|O?AUTH|PASS|PAT|PSK|JWT|BEARER|CREDS|(BW|OP)_SESSION)\\d*(_|$)"
                    + "|[A-Z]{2}(?<!BY|COM|LOW|HIGH|BAND|MULTI|FIRST|NUM|MAX)PASS(_|$)|PWD(_|$)|_PW$");
    // It can hide nothing, and MPI has switches with KEY in their names.
    private static final Pattern SWITCH = Pattern.compile("(?i)[01]|true|false|yes|no|on|off");

    // The user in an address for ssh is only a name. Anywhere else it may be a token.
    private static final Pattern LOGIN = Pattern.compile(
            "(?<!ssh)://[^/@\\s]++@|://[^/@:\\s]*+:[^/@\\s]*+@|^(?!mailto:)[\\w.%-]++:[^/@\\s]++@(?!sha256:)");
    private static final Pattern SECRET_ADDRESS =
            Pattern.compile("(?i)://(hooks?\\.|hc-ping\\.|\\S{0,300}(webhook|[?&](key|sig|signature|auth|code)=))");
    private static final Pattern SECRET_SETTING = Pattern.compile(
            "(?i)(token|secret|passw(or)?d|passphrase|;pwd|(api|access|account|private|secret)[_-]?key)(=|\"\\s*:)\\s*\\S"
                    + "|\\bBearer \\S{8}|PRIVATE KEY( BLOCK)?-----");
    // As GitHub, GitLab, Slack, Hugging Face, npm, PyPI, AWS, Google and OpenAI issue them, and JSON web tokens.
    private static final Pattern KNOWN_TOKEN =
            Pattern.compile("(?<![\\w-])((gh[pousr]_|github_pat_|glpat-|xox[a-z]-|pypi-Ag|AIza|sk-|eyJ)[\\w-]{20}"
                    + "|(hf|npm)_[A-Za-z\\d]{30}|A[KS]IA[A-Z\\d]{16})");
    private static final Pattern HEXADECIMAL_KEY = Pattern.compile("(?i)(?=.*[a-f])[\\da-f]{32,}");
    // Checksums and ids look just like such keys.
    private static final Pattern NAME_OF_CHECKSUM = Pattern.compile(
            "(?i)COMMIT|SHA|MD5|HASH|SUM|DIGEST|SEED|MASK|(^|_)(REV|REVISION|REF|VERSION|TAG|(UU|GU)?ID)(_|$)");
    private static final Pattern LONG_WORD = Pattern.compile("[A-Za-z\\d]{20,}");
    private static final Pattern CHANGE_OF_KIND = Pattern.compile("[a-z](?=[A-Z\\d])|[A-Z](?=\\d)|\\d(?=[A-Za-z])");
    // Random letters and digits change kind about every second character, and words that are run together about every
    // sixth.
    private static final int MOST_CHARACTERS_PER_CHANGE = 4;

    private VariableFilter() {}

    public static boolean mayTravel(String name, String value) {
        return !LOCAL.matcher(name).matches() && !looksSecret(name, value);
    }

    /** Whether it stays although it would mean the same on another node. */
    public static boolean isWithheld(String name, String value) {
        return !LOCAL.matcher(name).matches() && looksSecret(name, value);
    }

    private static boolean looksSecret(String name, String value) {
        if (SWITCH.matcher(value).matches()) return false;
        return SECRET_NAME.matcher(name).find()
                || Stream.of(LOGIN, SECRET_ADDRESS, SECRET_SETTING)
                        .anyMatch(form -> form.matcher(value).find())
                || (!value.startsWith("/") && holdsToken(value))
                || (HEXADECIMAL_KEY.matcher(value).matches()
                        && !NAME_OF_CHECKSUM.matcher(name).find());
    }

    private static boolean holdsToken(String value) {
        return KNOWN_TOKEN.matcher(value).find()
                || LONG_WORD.matcher(value).results().anyMatch(word -> looksRandom(word.group()));
    }

    /** A checksum or the id of a commit has letters of one case only. */
    private static boolean looksRandom(String word) {
        return word.chars().anyMatch(Character::isUpperCase)
                && word.chars().anyMatch(Character::isLowerCase)
                && CHANGE_OF_KIND.matcher(word).results().count() * MOST_CHARACTERS_PER_CHANGE >= word.length();
    }
}
