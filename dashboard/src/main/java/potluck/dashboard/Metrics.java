package potluck.dashboard;

import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot.GaugeDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import potluck.mesh.membership.NodeInfo;
import potluck.protocol.local.DoctorReport;
import potluck.protocol.local.NodeSummary;

/** A view of the pool in Prometheus' text format. */
final class Metrics {
    private final Map<String, GaugeSnapshot.Builder> gauges = new LinkedHashMap<>();

    private Metrics() {}

    static byte[] of(PoolView view) throws IOException {
        Metrics metrics = new Metrics();
        metrics.addNodes(view.nodes());
        metrics.addJobs(view.jobs());
        if (view.doctor() != null) metrics.addFindings(view.doctor());
        MetricSnapshots.Builder all = MetricSnapshots.builder();
        metrics.gauges.values().forEach(gauge -> all.metricSnapshot(gauge.build()));
        ByteArrayOutputStream text = new ByteArrayOutputStream();
        PrometheusTextFormatWriter.create().write(text, all.build());
        return text.toByteArray();
    }

    private void addNodes(List<NodeSummary> nodes) {
        for (String state : List.of(NodeInfo.READY, NodeInfo.PAUSED, NodeInfo.IN_USE)) {
            long count =
                    nodes.stream().filter(node -> node.state().equals(state)).count();
            add("nodes", "Nodes in the pool.", count, "state", state);
        }
        for (NodeSummary node : nodes) {
            // Two nodes may have one name for a moment, until the later one gives way.
            String[] labels = {"node", node.name(), "id", node.id().value()};
            add("node_slots", "Slots that the node lends.", node.slots(), labels);
            add("node_free_slots", "Slots that are not committed to a job.", node.free(), labels);
            add("node_gpus", "GPUs that the node lends.", node.gpus().size(), labels);
            add("node_up", "1 if the node's agent answers.", node.answering() ? 1 : 0, labels);
        }
    }

    private void addJobs(List<PoolView.Job> jobs) {
        for (String state : List.of("waiting", "running", "idle")) {
            long[] ranks = jobs.stream()
                    .filter(job -> job.state().equals(state))
                    .mapToLong(PoolView.Job::n)
                    .toArray();
            add("jobs", "The pool's unfinished jobs.", ranks.length, "state", state);
            add(
                    "ranks",
                    "Ranks of the pool's unfinished jobs.",
                    Arrays.stream(ranks).sum(),
                    "state",
                    state);
        }
    }

    private void addFindings(DoctorReport report) {
        for (String status : List.of("ok", "warning", "error")) {
            long count = report.findings().stream()
                    .filter(finding -> finding.status().equals(status))
                    .count();
            add("doctor_findings", "Findings of the latest doctor run on this node.", count, "status", status);
        }
    }

    private void add(String name, String help, long value, String... labels) {
        gauges.computeIfAbsent(
                        name,
                        first -> GaugeSnapshot.builder().name("potluck_" + name).help(help))
                .dataPoint(GaugeDataPointSnapshot.builder()
                        .labels(Labels.of(labels))
                        .value((double) value)
                        .build());
    }
}
