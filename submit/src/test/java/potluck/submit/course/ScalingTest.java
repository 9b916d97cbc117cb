package potluck.submit.course;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.util.List;
import java.util.stream.Stream;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import potluck.submit.course.Scaling.Row;

class ScalingTest {
    private static Scaling.Size size(int ranks, Double... seconds) {
        return new Scaling.Size(
                ranks,
                Stream.of(seconds)
                        .map(own -> new Scaling.Run(
                                own, 3.0, 1.0, 4.0, 9, List.of("ash"), List.of("a <chip>"), "one machine"))
                        .toList());
    }

    @Test
    void theSmallestSizeCountsAsWhollyEfficient() {
        List<Scaling.Size> sizes = List.of(size(2, 8.0, 30.0, 7.0), size(8, 4.0, 5.0, 3.0));
        List<Row> strong = Scaling.of("pi", false, sizes, List.of()).rows();
        assertThat(strong).extracting(Row::seconds).containsExactly(8.0, 4.0);
        assertThat(strong).extracting(Row::maxSeconds).containsExactly(30.0, 5.0);
        assertThat(strong).extracting(Row::speedup).containsExactly(2.0, 4.0);
        assertThat(strong).extracting(Row::efficiency).containsExactly(1.0, 0.5);
        List<Row> weak = Scaling.of("pi", true, List.of(size(2, 8.0), size(8, 10.0)), List.of())
                .rows();
        assertThat(weak).extracting(Row::efficiency).containsExactly(1.0, 0.8);
    }

    @Test
    void allSizesAreTimedInOneWay() {
        Scaling study = Scaling.of("pi", false, List.of(size(1, 8.0), size(2, (Double) null)), List.of());
        assertThat(study.timedBy()).isEqualTo("mpi");
        assertThat(study.rows()).extracting(Row::seconds).containsOnly(4.0);
    }

    @Test
    void theCommandStaysTextInThePlot() throws Exception {
        String command = "pi </text><script>&\u0001 100%d";
        String svg = ScalingPlot.of(Scaling.of(command, false, List.of(size(1, 8.0), size(2, 5.0)), List.of()));
        var plot = DocumentBuilderFactory.newInstance()
                .newDocumentBuilder()
                .parse(new ByteArrayInputStream(svg.getBytes(UTF_8)));
        assertThat(plot.getElementsByTagName("script").getLength()).isZero();
        assertThat(plot.getElementsByTagName("text").item(0).getTextContent())
                .endsWith("pi </text><script>&\\x01 100%d");
    }
}
