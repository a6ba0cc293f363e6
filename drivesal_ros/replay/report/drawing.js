// The canvases: the timeline and the view from above.

const run = JSON.parse(document.getElementById("index").textContent);
const LEVELS = ["none", "low", "medium", "high"];
const theme = getComputedStyle(document.documentElement);
const colour = (name) => theme.getPropertyValue(`--${name}`);

// The last frame that starts at or before a video time.
function frameAt(timeMs) {
  let [low, high] = [0, run.timesMs.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (run.timesMs[middle] <= timeMs) low = middle;
    else high = middle - 1;
  }
  return low;
}

function clockText(timeMs, digits = 1) {
  const seconds = Number((timeMs / 1000).toFixed(digits));
  const rest = (seconds % 60).toFixed(digits).padStart(digits ? 3 + digits : 2, "0");
  return `${Math.floor(seconds / 60)}:${rest}`;
}

// A cleared pen that draws in CSS pixels.
function penFor(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  pen.textBaseline = "middle";
  return pen;
}

function stroke(pen, points, style, width = 1) {
  pen.beginPath();
  for (const point of points) pen.lineTo(...point);
  Object.assign(pen, { strokeStyle: style, lineWidth: width, lineJoin: "round" });
  pen.stroke();
}

function write(pen, text, x, y, style = colour("faint")) {
  pen.fillStyle = style;
  pen.fillText(text, x, y);
}

class Timeline {
  static LEFT = 84;
  static PLOT = 46;
  static ROW = 16;

  constructor(canvas) {
    this.canvas = canvas;
    this.groups = Object.entries(run.levels);
    this.fastest = run.speedsKmh.reduce((most, speed) => Math.max(most, Math.abs(speed)), 10);
    this.bottom = Timeline.PLOT + 4 + Timeline.ROW * this.groups.length;
    canvas.style.height = `${this.bottom + 18}px`;
  }

  get width() {
    return this.canvas.clientWidth - Timeline.LEFT;
  }

  xAt(timeMs) {
    return Timeline.LEFT + (this.width * (timeMs - this.fromMs)) / this.spanMs;
  }

  timeAt(x) {
    return this.fromMs + (this.spanMs * (x - Timeline.LEFT)) / this.width;
  }

  // The plot is kept, so that moving the cursor costs the same on a drive of any length.
  draw(fromMs, spanMs, cursorMs) {
    const pen = penFor(this.canvas);
    const { width, height } = this.canvas;
    const key = [fromMs, spanMs, width].join();
    if (key === this.key) {
      pen.putImageData(this.plot, 0, 0);
    } else {
      Object.assign(this, { fromMs, spanMs, key });
      this.drawColumns(pen);
      this.drawAxes(pen);
      this.plot = pen.getImageData(0, 0, width, height);
    }
    const x = this.xAt(cursorMs);
    stroke(pen, [[x, 0], [x, this.bottom + 2]], colour("ink"), 2);
  }

  // A column shows the worst of its frames, so that no short event is lost. Height repeats colour.
  drawColumns(pen) {
    const { LEFT, PLOT, ROW } = Timeline;
    const fills = LEVELS.map(colour);
    const accent = colour("accent");
    for (let x = LEFT; x < LEFT + this.width; x++) {
      const [first, last] = [frameAt(this.timeAt(x)), frameAt(this.timeAt(x + 0.999))];
      const most = (values) => Math.max(...values.slice(first, last + 1));
      const score = (PLOT * most(run.scores)) / 100;
      pen.fillStyle = "#3c4555";
      pen.fillRect(x, PLOT - score, 1, score);
      this.groups.forEach(([, levels], row) => {
        const level = most(levels);
        const height = [0, 3, 8, ROW - 2][level];
        pen.fillStyle = fills[level];
        pen.fillRect(x, PLOT + 4 + ROW * (row + 1) - height, 1, height);
      });
      const speed = run.speedsKmh[first];
      pen.fillStyle = accent;
      if (speed !== null) pen.fillRect(x, (PLOT - 2) * (1 - Math.abs(speed) / this.fastest), 1, 2);
    }
  }

  drawAxes(pen) {
    const { PLOT, ROW } = Timeline;
    write(pen, "top score", 0, 12);
    write(pen, `0–${this.fastest} km/h`, 0, 30, colour("accent"));
    this.groups.forEach(([name], row) => write(pen, name, 0, PLOT + 5 + ROW * (row + 0.5)));
    const stepsMs = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600].map((s) => 1000 * s);
    const stepMs = stepsMs.find((ms) => (this.width * ms) / this.spanMs > 60) ?? this.spanMs / 4;
    for (let ms = Math.ceil(this.fromMs / stepMs) * stepMs; ms < this.fromMs + this.spanMs; ms += stepMs) {
      const x = this.xAt(ms);
      stroke(pen, [[x, this.bottom], [x, this.bottom + 14]], colour("rule"));
      write(pen, clockText(ms, 0), x + 4, this.bottom + 11);
    }
  }
}

// Ahead is up. An agent beyond the edge is in the table only.
function drawAbove(canvas, frame) {
  const pen = penFor(canvas);
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const perM = height / 58;
  const at = (x, y) => [width / 2 - y * perM, height - (x + 7) * perM];
  const box = ([x, y], [length, breadth], yaw, fill) => {
    const [along, across] = [length, breadth].map((m) => Math.max(m * perM, 7));
    pen.save();
    pen.translate(...at(x, y));
    pen.rotate(-yaw);
    pen.fillStyle = fill;
    pen.fillRect(-across / 2, -along / 2, across, along);
    pen.restore();
  };

  for (let m = 10; m <= 50; m += 10) {
    pen.beginPath();
    pen.arc(...at(0, 0), m * perM, 0, 2 * Math.PI);
    pen.strokeStyle = colour("rule");
    pen.stroke();
    write(pen, `${m} m`, ...at(0.94 * m, 0.34 * m), "#6d7683");
  }
  const { front_m: front, rear_m: rear, width_m: breadth } = run.vehicle;
  stroke(pen, frame.ego.path.map((point) => at(...point)), "#7db4ff30", breadth * perM);
  box([(front - rear) / 2, 0], [front + rear, breadth], 0, colour("accent"));

  const placed = frame.agents.map((agent, row) => ({ ...agent, row })).filter((a) => a.position);
  for (const { position, size, yaw, velocity, level } of placed.slice().reverse()) {
    const fill = level === "none" ? "#5b6472" : colour(level);
    box(position, size ?? [1, 1], yaw, fill);
    if (velocity) {
      const later = at(position[0] + velocity[0], position[1] + velocity[1]);
      stroke(pen, [at(...position), later], fill, 2);
    }
  }
  pen.font = "bold 13px system-ui, sans-serif";
  Object.assign(pen, { strokeStyle: colour("card"), lineWidth: 3 });
  for (const { position, row } of placed.filter((agent) => agent.level !== "none")) {
    const [x, y] = at(...position);
    pen.strokeText(row + 1, x + 9, y - 7);
    write(pen, row + 1, x + 9, y - 7, colour("ink"));
  }
}
