// The timeline of a job that has --trace: a row for each rank, coloured by how much of the time it was in MPI.
import { byId, element, setText, update } from "./dom.js";

const MAX_LABELS = 16;
const TICKS = 4;
// Those of .computing and .in-mpi.
const COMPUTING = [0x4d, 0xa3, 0xff];
const IN_MPI = [0xff, 0x9a, 0x3c];

const time = (seconds) => (seconds < 1 ? `${Number((seconds * 1000).toPrecision(3))} ms` : `${Number(seconds.toPrecision(3))} s`);

// A cell is split between the two colours, since a blend of them would be a grey that says nothing.
function draw(lanes) {
  const canvas = byId("lanes");
  const height = Math.max(4, Math.floor(640 / lanes.length));
  const bar = height - Math.ceil(height / 8);
  canvas.width = lanes[0].in_mpi.length;
  canvas.height = lanes.length * height;
  const pen = canvas.getContext("2d");
  const fill = (colour, ...box) => {
    pen.fillStyle = `rgb(${colour})`;
    pen.fillRect(...box);
  };
  lanes.forEach((lane, row) =>
    lane.in_mpi.forEach((percent, column) => {
      if (percent < 0) return;
      const waiting = Math.round((bar * percent) / 100);
      fill(IN_MPI, column, row * height, 1, waiting);
      fill(COMPUTING, column, row * height + waiting, 1, bar - waiting);
    }),
  );
}

export function showTrace(trace) {
  byId("trace").hidden = !trace;
  if (!trace) return;
  const { lanes } = trace;
  const each = Math.ceil(lanes.length / MAX_LABELS);
  const share = (lane) => {
    const running = lane.in_mpi.filter((percent) => percent >= 0);
    return Math.round(running.reduce((sum, percent) => sum + percent, 0) / Math.max(1, running.length));
  };
  const label = (lane, row) => {
    const made = element("div", "", element("b", "", lane.rank), " ", element("bdi", "", lane.node), " ", element("small", "", `${share(lane)}% in MPI`));
    made.style.flexGrow = Math.min(each, lanes.length - row);
    return made;
  };
  draw(lanes);
  update(byId("names"), lanes.map(label).filter((_, row) => row % each === 0));
  update(byId("ticks"), Array.from({ length: TICKS + 1 }, (_, i) => element("span", "", i ? time((trace.seconds * i) / TICKS) : "0")));
  setText("clocks", trace.clock_error_seconds > 0 ? `clocks agree to ${time(trace.clock_error_seconds)}` : "");
}
