package potluck.core.workspace;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RulesTest {
    private static final String HOME = "/home/ada";

    /** {@code permissions} are words such as READ=~/data. The job's directory is ~/lab unless they give another. */
    private static Permissions given(@Nullable String permissions) {
        Permissions all = new Permissions(HOME);
        String words = Objects.requireNonNullElse(permissions, "");
        for (String word : ((words.contains("DIRECTORY") ? "" : "DIRECTORY=~/lab ")
                        + "SECRET=~/.local/state/potluck SECRET=/dev " + words)
                .strip()
                .split(" +", -1))
            all.add(new Permission(Permission.Kind.valueOf(word.split("=", -1)[0]), whole(word.split("=", -1)[1])));
        return all;
    }

    private static String whole(String path) {
        return path.replace("~", HOME).replace('^', Subject.JOBS_DOT);
    }

    private static Subject subject(String state, String path) {
        return new Subject(whole(path), !state.equals("new"), state.equals("jobs"), state.equals("runs"));
    }

    // A ^ is the dot of a hidden name that the job has made.
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            LOOK  | old  | ~/thesis/draft.tex         | ALLOW      |
            READ  | old  | ~/lab/main.c               | ASK        |
            READ  | jobs | ~/lab/out.txt              | ALLOW      |
            READ  | old  | ~/lab/in.txt               | ALLOW      | NAMED=~/lab/in.txt
            READ  | old  | ~/lab/__pycache__/m.pyc    | SPARE      |
            READ  | old  | ~/data/set/a               | ALLOW      | READ=~/data
            READ  | old  | ~/data2                    | ASK        | READ=~/data
            READ  | old  | ~/data/set/.notes          | ASK        | READ=~/data
            READ  | old  | ~/data/.old/a              | ASK        | WRITE=~/data
            READ  | old  | ~/data/set/.notes          | ALLOW      | INPUT=~/data
            LOOK  | old  | ~/data/.git/config         | WITHHELD   | INPUT=~/data
            READ  | old  | ~/lab/.env                 | ALLOW      | INPUT=~/lab/.env
            LOOK  | old  | ~/.ssh/id_rsa              | WITHHELD   |
            LOOK  | old  | ~/lab/.ENV.local           | WITHHELD   | LIVE=~/lab
            READ  | old  | ~/.local/state/potluck/key | ABSENT     | INPUT=~/.local NAMED=~/.local/state/potluck/key
            LOOK  | old  | /dev/mem                   | ABSENT     |
            READ  | old  | ~/data/patients/a          | REFUSE     | READ=~/data DENIED=~/data/patients
            READ  | old  | ~/lab/patients             | REFUSE     | LIVE=~/lab DENIED=~/lab/patients
            READ  | old  | ~/data/a                   | ALLOW      | NAMED=~/data/a DENIED=~/data
            READ  | old  | ~/lab/main.c               | REFUSE     | DECLINED=~/lab
            WRITE | new  | ~/lab/out                  | KEEP_FIRST | DECLINED=~/lab
            LIST  | old  | ~/lab/results              | ALLOW      |
            LIST  | old  | ~/lab/.old                 | ASK        |
            LIST  | old  | ~/data                     | ASK        |
            LIST  | old  | ~/bin                      | ALLOW      | LISTED=~/bin
            LIST  | old  | ~/bin/sub                  | ASK        | LISTED=~/bin
            LIST  | old  | ~                          | ALLOW      | DIRECTORY=~
            LIST  | old  | ~/letters                  | ASK        | DIRECTORY=~
            WRITE | old  | ~/lab/sub/old.txt          | KEEP_FIRST |
            WRITE | old  | ~/lab                      | ASK        |
            WRITE | new  | ~/results/a                | ASK        |
            WRITE | new  | ~/data/a                   | ASK        | INPUT=~/data
            WRITE | new  | ~/lab/numpy.PY             | ASK        |
            WRITE | new  | ~/lab/libm.so.6            | ASK        |
            WRITE | runs | ~/lab/tool                 | ASK        |
            WRITE | old  | ~/lab/run.sh               | ASK        | NAMED=~/lab/run.sh
            WRITE | new  | ~/lab/package/table        | ASK        | SOFTWARE=~/lab/package
            WRITE | new  | ~/lab/out                  | KEEP_FIRST | SOFTWARE=~
            WRITE | new  | ~/lab/numpy.py             | KEEP_FIRST | WRITE=~/lab
            WRITE | new  | ~/lab/numpy.py             | ALLOW      | LIVE=~/lab
            WRITE | old  | ~/lab/.notes               | ASK        |
            WRITE | old  | ~/lab/.notes               | ASK        | LIVE=~/lab
            WRITE | old  | ~/lab/.notes               | ALLOW      | LIVE=~/lab INPUT=~/lab/.notes
            WRITE | old  | ~/.bashrc                  | ASK        | NAMED=~/.bashrc
            WRITE | new  | ~/lab/.git/hooks/pre-push  | REFUSE     |
            WRITE | new  | ~/lab/.git                 | ASIDE      |
            WRITE | new  | ~/lab/^git/config          | KEEP_FIRST |
            WRITE | new  | ~/.profile                 | ASIDE      | DIRECTORY=~
            WRITE | new  | ~/.profile                 | SCRATCH    |
            WRITE | new  | ~/.ssh/authorized_keys     | SCRATCH    | DIRECTORY=~
            WRITE | new  | ~/.config/tool             | SCRATCH    | DIRECTORY=~
            WRITE | new  | ~/.work/lab/out            | KEEP_FIRST | DIRECTORY=~/.work/lab
            WRITE | new  | ~/lab/.out.shfp.17.3       | KEEP_FIRST |
            LINK  | new  | ~/lab/latest               | ASIDE      | WRITE=~/lab
            LINK  | new  | ~/lab/latest               | ALLOW      | LIVE=~/lab
            LOOK  | old  | /tmp/notes                 | SCRATCH    |
            READ  | old  | ~/.cache/pip/a             | SCRATCH    | DIRECTORY=~
            WRITE | new  | /tmp/run1/a                | KEEP_FIRST | NAMED=/tmp/run1
            WRITE | new  | /tmp/run2                  | SCRATCH    | NAMED=/tmp/run1
            WRITE | new  | /tmp/run1.3.dat            | KEEP_FIRST | NAMED=/tmp/run1
            READ  | old  | /tmp/run1.3.dat            | ASK        | NAMED=/tmp/run1
            READ  | old  | ~/lab/tokens.py            | REFUSE     | SOFTWARE=~/lab/tokens.py DENIED=~/lab/tokens.py
            READ  | old  | ~/lab/__pycache__/m.nbi    | ASK        |
            WRITE | new  | ~/lab/model.pth            | KEEP_FIRST |
            WRITE | new  | ~/lab/site-packages/a.pth  | ASK        |
            WRITE | new  | /tmp/out                   | KEEP_FIRST | DIRECTORY=/tmp
            WRITE | new  | /tmp/case/results          | ASK        | DIRECTORY=/tmp/case/run
            WRITE | new  | /dev/shm/case/out          | KEEP_FIRST | DIRECTORY=/dev/shm/case
            """)
    void eachAccessHasItsVerdict(
            Access access, String state, String path, Verdict verdict, @Nullable String permissions) {
        assertThat(Rules.decide(given(permissions), access, subject(state, path)))
                .isEqualTo(verdict);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            READ  | ~/lab/sub/params.txt | false | ~/lab        |
            READ  | ~/data/set/a.txt     | false | ~/data/set   |
            LIST  | ~/data/set           | true  | ~/data/set   |
            WRITE | ~/results            | true  | ~/results    |
            READ  | ~/notes.txt          | false | ~/notes.txt  | DIRECTORY=~
            READ  | /tmp/notes.txt       | false | /tmp/notes.txt | DIRECTORY=/tmp
            READ  | ~/lab/.notes         | false | ~/lab/.notes |
            READ  | ~/lab/.old/a         | false | ~/lab/.old   |
            READ  | ~/.config/tool.ini   | false | ~/.config/tool.ini |
            LIST  | ~                    | true  |              |
            LIST  | /home                | true  |              |
            """)
    void aQuestionOffersWhatAnswersItAndNeverTheHome(
            Access access, String path, boolean isDirectory, @Nullable String offer, @Nullable String permissions) {
        Permissions given = given(permissions);
        Subject subject = subject("old", path);
        Optional<Permission> offered = Optional.ofNullable(
                Question.about(given, access, subject, isDirectory).offer());

        assertThat(offered.map(Permission::path))
                .isEqualTo(Optional.ofNullable(offer).map(RulesTest::whole));
        offered.ifPresent(given::add);
        assertThat(Rules.decide(given, access, subject).permits()).isEqualTo(offer != null);
    }
}
