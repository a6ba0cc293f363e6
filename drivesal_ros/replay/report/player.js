// Keeps the video, the timelines, the table and the view from above on the same frame.

const byId = (id) => document.getElementById(id);
const video = byId("video");
const lastFrame = run.timesMs.length - 1;
const endMs = run.timesMs[lastFrame] + 100;
const DETAIL_MS = 60000;
const timeline = new Timeline(byId("timeline"));
const detail = endMs > 2 * DETAIL_MS ? new Timeline(byId("detail")) : null;
const packedChunks = document.querySelectorAll("script.chunk");
let unpacked = { number: -1 };
let current = 0;

async function unpack(number) {
  const bytes = Uint8Array.from(atob(packedChunks[number].textContent), (c) => c.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

async function frameData(index) {
  const number = Math.floor(index / run.chunkFrames);
  if (unpacked.number !== number) unpacked = { number, frames: unpack(number) };
  return (await unpacked.frames)[index % run.chunkFrames];
}

// Strings are only ever added as text nodes.
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function agentRow(agent, row) {
  const number = (value, digits) => element("td", "number", value?.toFixed(digits) ?? "–");
  const length = (vector, factor = 1) => vector && factor * Math.hypot(...vector);
  const name = element("b", "", `${agent.class.replace("_", " ")} ${agent.track}`);
  const floor = element("span", "faint", agent.by_floor ? " · high by the safety floor" : "");
  return element(
    "tr",
    "",
    element("td", "", element("span", `level ${agent.level}`, `${row + 1} ${agent.level}`)),
    element("td", "", name, floor, element("span", "caption", agent.caption ?? "")),
    number(agent.score, 2),
    number(length(agent.position), 1),
    number(length(agent.velocity, 3.6), 0),
    number(agent.collision, 1),
  );
}

function egoText({ ego, missing, count, agents }) {
  const names = { calibration: "calibration", lidar: "LiDAR", ego: "ego motion" };
  return [
    ...(count ? [] : ["none in this frame"]),
    ...(count > agents.length ? [`the first ${agents.length} of ${count}`] : []),
    ...(ego.speed === null ? [] : [`ego car at ${Math.round(3.6 * ego.speed)} km/h`]),
    `going ${ego.intention}`,
    ...missing.map((name) => `no ${names[name]}`),
  ].join(" · ");
}

async function show(index) {
  current = index;
  const timeMs = run.timesMs[index];
  timeline.draw(0, endMs, timeMs);
  timeline.canvas.setAttribute("aria-valuenow", index + 1);
  if (detail) {
    // The window stays put until the cursor leaves it, so that it can be dragged in.
    const inside = timeMs >= detail.fromMs && timeMs <= detail.fromMs + DETAIL_MS;
    const centred = Math.max(0, Math.min(timeMs - DETAIL_MS / 2, endMs - DETAIL_MS));
    detail.draw(inside ? detail.fromMs : centred, DETAIL_MS, timeMs);
  }
  const frame = await frameData(index);
  if (index !== current) return;
  const stamp = element("span", "faint", ` · stamp_ns ${frame.stamp}`);
  byId("clock").replaceChildren(`${clockText(timeMs)} · frame ${index + 1} of ${lastFrame + 1}`, stamp);
  byId("ego").textContent = egoText(frame);
  byId("agents").replaceChildren(...frame.agents.map(agentRow));
  drawAbove(byId("above"), frame);
}

function seek(wanted) {
  const index = Math.max(0, Math.min(wanted, lastFrame));
  // Well inside the frame, so that rounding cannot land on its neighbour.
  video.currentTime = (run.timesMs[index] + (run.timesMs[index + 1] ?? endMs)) / 2000;
  show(index);
}

function step(frames) {
  video.pause();
  seek(current + frames);
}

function followVideo() {
  const index = frameAt(1000 * video.currentTime);
  if (index !== current) show(index);
  if (!video.paused) requestAnimationFrame(followVideo);
}

function playOrPause() {
  if (video.paused) video.play().catch(() => {}); // a failed load has its own notice
  else video.pause();
}

// #frame=N counts from 1; #t=S is in the video's seconds.
function followAddress() {
  const [, key, value] = location.hash.match(/^#(frame|t)=(\d+(?:\.\d+)?)$/) ?? [];
  if (key) step((key === "t" ? frameAt(Math.round(1000 * value)) : Math.floor(value) - 1) - current);
}

function noteMissingVideo() {
  [video.hidden, byId("no-video").hidden, byId("play").disabled] = [true, false, true];
}

function start() {
  for (const line of [timeline, detail].filter(Boolean)) {
    line.canvas.hidden = false;
    const drag = (event) => seek(frameAt(line.timeAt(event.offsetX)));
    line.canvas.onpointerdown = (event) => {
      line.canvas.setPointerCapture(event.pointerId);
      drag(event);
    };
    line.canvas.onpointermove = (event) => {
      if (line.canvas.hasPointerCapture(event.pointerId)) drag(event);
    };
  }
  for (const link of document.querySelectorAll("a[data-frame]")) {
    link.textContent = clockText(run.timesMs[link.dataset.frame]);
    link.onclick = () => {
      step(link.dataset.frame - current);
      scrollTo(0, 0);
    };
  }
  video.onclick = byId("play").onclick = playOrPause;
  video.onplay = video.onpause = () => {
    byId("play").textContent = video.paused ? "Play" : "Pause";
    followVideo();
  };
  video.onerror = noteMissingVideo;
  if (video.error) noteMissingVideo();
  byId("back").onclick = () => step(-1);
  byId("forward").onclick = () => step(1);
  byId("rate").onchange = (event) => (video.playbackRate = Number(event.target.value));
  document.onkeydown = (event) => {
    const frames = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const plays = event.key === " " && event.target.tagName !== "BUTTON";
    const modified = event.altKey || event.ctrlKey || event.metaKey;
    if (event.target.tagName === "SELECT" || modified || !(frames || plays)) return;
    event.preventDefault();
    if (plays) playOrPause();
    else step(frames * (event.shiftKey ? 10 : 1));
  };
  window.onresize = () => show(current);
  window.onhashchange = followAddress;
  show(0);
  followAddress();
}

if (lastFrame >= 0) start();
