package potluck.dashboard;

import static org.assertj.core.api.Assertions.assertThat;
import static potluck.dashboard.MadeUpPool.student;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import potluck.protocol.local.JobSummary.Place;

/** How the pages show names that are long, alike, or written from right to left. */
class NamesTest extends InChromium {
    private static final List<String> RIGHT_TO_LEFT = List.of(
            "محمد",
            "محمود",
            "حاسوب-01",
            "حاسوب-02",
            "حاسوب-lab-1",
            "حاسوب-lab-2",
            "lab-علي-1",
            "lab-علي-2",
            "מחשב-1-2",
            "מחשב-1-3");

    // For an element and for a plain copy of its text: the letters from left to right, and their width, which joining
    // changes.
    private static final String IS_AS_PLAIN_TEXT = """
            (() => {
              const layout = root => {
                const letters = [];
                const texts = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
                while (texts.nextNode())
                  for (let i = 0; i < texts.currentNode.length; i++) {
                    const range = new Range();
                    range.setStart(texts.currentNode, i);
                    range.setEnd(texts.currentNode, i + 1);
                    letters.push([range.getBoundingClientRect(), texts.currentNode.data[i]]);
                  }
                letters.sort(([a], [b]) => a.left - b.left);
                return [letters.map(([, letter]) => letter).join(''), letters.at(-1)[0].right - letters[0][0].left];
              };
              const plain = document.body.appendChild(document.createElement('bdi'));
              plain.textContent = e.textContent;
              plain.style.cssText = 'position: fixed; font: ' + ['fontWeight', 'fontSize', 'fontFamily'].map(key => getComputedStyle(e)[key]).join(' ');
              const [[order, width], [plainOrder, plainWidth]] = [layout(e), layout(plain)];
              plain.remove();
              return order === plainOrder && Math.abs(width - plainWidth) < 2 ? 'alike' : `${order} ${width}, not ${plainOrder} ${plainWidth}`;
            })()""";

    private static MadeUpPool ofNodes(List<String> names) {
        MadeUpPool pool = new MadeUpPool();
        names.forEach(name -> pool.addNode(name, "ready", 4, 4));
        for (int i = names.size() + 1; i <= 24; i++) pool.addNode(student(i), "ready", 4, 4);
        return pool;
    }

    @Test
    void namesFromRightToLeftKeepTheirOrderAndTheirJoins() throws IOException {
        MadeUpPool pool = ofNodes(RIGHT_TO_LEFT);
        pool.jobs.add(MadeUpPool.waiting(
                "a", "حاسوب-01", "./محاكاة_الحرارة_1", "an earlier job from this machine goes first"));
        pool.jobs.add(MadeUpPool.waiting("b", "محمود", "./محاكاة_الحرارة_2", "needs محمد, 4 slots"));
        show(pool, "فيزياء");
        screenshot("names-arabic");

        assertThat(each(".name, #waiting .label, h1 .label", IS_AS_PLAIN_TEXT))
                .hasSize(29)
                .containsOnly("alike");
        assertThat(texts("#waiting .reason bdi")).containsExactly("حاسوب-01", "محمد");
    }

    @ParameterizedTest
    @CsvSource({"1920, 1080", "1280, 720", "390, 844"})
    void aLongNameCostsTheOthersNothingAndLikeNamesReadDifferently(int width, int height) throws IOException {
        resize(width, height);
        MadeUpPool pool = ofNodes(List.of());
        show(pool, "physics");
        double usual = fontSizes(".name").get(0);

        List<String> names = List.of(
                "the-big-workstation-under-the-desk-by-the-window-in-room-204",
                "حاسوب-مختبر-الفيزياء-الكبير-01",
                "حاسوب-مختبر-الفيزياء-الكبير-02");
        pool.nodes.subList(21, 24).clear();
        names.forEach(name -> pool.addNode(name, "ready", 4, 4));
        long now = System.currentTimeMillis();
        for (String program : List.of("blocked_v1", "blocked_v2", "naive_v1", "naive_v2"))
            pool.jobs.add(MadeUpPool.running(
                    program.replace("_", ""),
                    student(2),
                    "./matrix_multiply_" + program,
                    now - 50_000,
                    List.of(new Place(student(2), 1, "staged"))));
        pool.jobs.add(MadeUpPool.named(
                MadeUpPool.finished("f", student(2), 3, now - 9000, now), "matrix_multiply_blocked_v3", null));
        eventually(() -> assertThat(texts("#finished b")).hasSize(1));
        screenshot("names-" + width);

        assertThat(fontSizes(".name")).hasSize(24).containsOnly(usual);
        assertThat(legible(".name")).doesNotHaveDuplicates();
        assertThat(legible("#running b .label, #finished b .label"))
                .hasSize(5)
                .doesNotHaveDuplicates()
                .allMatch(name -> name.matches("ma.*v[123]"));
        assertThat(legible(".bar:not(.short) .what .label")).doesNotHaveDuplicates();
        assertUncut(".job, .node");
    }
}
