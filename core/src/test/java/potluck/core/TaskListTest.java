package potluck.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.BitSet;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TaskListTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "1-100|1-100|100",
                "0-90:10|0-90:10|10",
                "1,4,9|1,4,9|3",
                "0-15:4|0-12:4|4",
                "3,1,2,2|1-3|3",
                "[1-3]|1-3|3",
                "7|7|1",
                "1, 2|1,2|2",
                "1-1000000|1-1000000|1000000",
                "1,5-9%2|1,5-9|6"
            })
    void listsReadAsInSlurm(String typed, String shown, int count) {
        TaskList list = TaskList.parse(typed);

        assertThat(TaskList.format(list.numbers())).isEqualTo(shown);
        assertThat(list.count()).isEqualTo(count);
        assertThat(list.atOnce()).isEqualTo(typed.contains("%") ? 2 : TaskList.MAX_TASKS);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "0-1000000|at most 1000000 tasks",
                "1-99999999999|at most 1000000 tasks",
                "10000000|at most 9999999",
                "5-1|upwards",
                "1-5:0|upwards",
                "1..5|not a number",
                ",|names no task",
                "1 - 5|not a number",
                "\"1,200\"|not a number",
                "1-4%x|at once"
            })
    void aBadListSaysWhy(String typed, String words) {
        assertThatThrownBy(() -> TaskList.parse(typed)).hasMessageContaining(words);
    }

    @Test
    void whateverIsShownReadsBack() {
        Random random = new Random(1);
        for (int round = 0; round < 500; round++) {
            BitSet numbers = new BitSet();
            random.ints(1 + random.nextInt(40), 0, 60).forEach(numbers::set);
            assertThat(TaskList.parse(TaskList.format(numbers)).numbers()).isEqualTo(numbers);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "3\n5\n7-9\n",
                "\uFEFF3,5,7-9",
                "3,5,7-9,\n",
                "3\r\n\r\n5\r\n7-9\r\n",
                "3 5\t7-9",
                "3;5;7-9",
                "\"3\",\"5\",\"7-9\"",
                "3,\n5,\n7-9,\n"
            })
    void aListReadsAsPeopleSaveIt(String saved) {
        assertThat(TaskList.parse(saved).numbers().stream()).containsExactly(3, 5, 7, 8, 9);
    }

    @Test
    void aMistakeInALongFileIsNamedBrieflyWithItsLine() {
        assertThatThrownBy(() -> TaskList.parse("1\n".repeat(200_000) + "x".repeat(200_000)))
                .hasMessageStartingWith("'" + "x".repeat(40) + "...' in line 200001 is not a number");
        assertThatThrownBy(() -> TaskList.parse("5%\n" + "1\n".repeat(200_000)))
                .message()
                .hasSizeLessThan(200);
    }

    @ParameterizedTest
    @ValueSource(strings = {"1\t10\n2\t20\n", "1,5\r\n2,5\r\n"})
    void aTableIsNoList(String text) {
        assertThatThrownBy(() -> TaskList.parse(text)).hasMessageContaining("table of 2 columns");
    }
}
